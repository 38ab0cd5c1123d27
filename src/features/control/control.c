/* LUGE_CONTROL and LUGE_START: serves the requests of `luge ctl`, which come through the header. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "modules/registry.h"
#include "modules/repatch.h"
#include "modules/selected.h"
#include "modules/unmatched.h"
#include "os/lock.h"
#include "os/system.h"
#include "queue/cursor.h"
#include "record/feature.h"
#include "record/helper.h"
#include "record/process.h"
#include "trace/trace.h"

/* How long a forked child's helper waits for an exec, before it creates the child's trace. */
#define EXEC_WAIT_NS 20000000

struct survey {
	uint32_t selected;
	uint32_t loaded;
};

/* Returns 0, or an error of luge_name_filter_add() with the filter as it was. */
static int replace_patterns(struct luge_name_filter *filter, enum luge_verdict verdict,
			    const char *list)
{
	struct luge_name_filter replacement;
	int error = 0;

	luge_name_filter_init(&replacement, filter->allocator);
	for (size_t i = 0; i < filter->count && !error; i++) {
		const struct luge_pattern *kept = &filter->patterns[i];

		if (kept->verdict == verdict)
			continue;
		error = luge_name_filter_add(&replacement, kept->verdict, luge_span_of(kept->text));
		if (!error)
			replacement.patterns[replacement.count - 1].matched = kept->matched;
	}
	if (!error)
		error = luge_name_filter_add_list(&replacement, verdict, list);
	luge_name_filter_release(error ? &replacement : filter);
	if (!error)
		*filter = replacement;
	return error;
}

static int set_patterns(enum luge_verdict verdict, const char *list)
{
	int error;

	luge_registry_lock();
	error = replace_patterns(&luge_selected.filter, verdict, list);
	if (!error)
		error = luge_repatch_refilter();
	luge_unmatched_record();
	luge_registry_unlock();
	return error;
}

static void count(struct luge_module *module, const char *path, const struct luge_image *image,
		  void *context)
{
	struct survey *survey = context;

	(void)path;
	(void)image;
	survey->loaded += (uint32_t)module->table.count;
	for (size_t i = 0; i < module->table.count; i++)
		survey->selected += !!(module->table.functions[i].flags & LUGE_FUNCTION_SELECTED);
}

/* What does not fit is left off. */
LUGE_PRINTF(2, 3) static void say(char text[LUGE_CONTROL_TEXT_BYTES], const char *format, ...)
{
	size_t length = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + length, LUGE_CONTROL_TEXT_BYTES - length, format, arguments);
	va_end(arguments);
}

static void describe_filter(char text[LUGE_CONTROL_TEXT_BYTES])
{
	static const char *const titles[] = {
		[LUGE_FILTER_ONLY] = "only: ", [LUGE_FILTER_SKIP] = "skip: "};
	const struct luge_name_filter *filter = &luge_selected.filter;

	for (size_t i = 0; i < filter->count; i++) {
		if (!filter->patterns[i].matched)
			say(text, "the pattern '%s' matches no function\n",
			    filter->patterns[i].text);
	}
	for (size_t verdict = 0; verdict < LUGE_COUNT_OF(titles); verdict++) {
		const char *separator = titles[verdict];

		for (size_t i = 0; i < filter->count; i++) {
			if (filter->patterns[i].verdict == verdict) {
				say(text, "%s%s", separator, filter->patterns[i].text);
				separator = ",";
			}
		}
		if (separator != titles[verdict])
			say(text, "\n");
	}
}

static void describe_features(char text[LUGE_CONTROL_TEXT_BYTES])
{
	LUGE_EACH_FEATURE (feature, describe)
		feature->describe(text + strlen(text), LUGE_CONTROL_TEXT_BYTES - strlen(text));
}

static int ask_features(uint32_t request, const char *text, struct luge_problem *problem)
{
	int result = 0;

	luge_registry_lock();
	LUGE_EACH_FEATURE (feature, on_request)
		result = result ? result : feature->on_request(request, text, problem);
	luge_unmatched_record();
	luge_registry_unlock();
	return result ? LUGE_MIN(result, 0) : -ENOSYS;
}

static int perform(uint32_t request, const char *globs, struct luge_problem *problem)
{
	switch (request) {
	case LUGE_REQUEST_STATUS:
		return 0;
	case LUGE_REQUEST_START:
	case LUGE_REQUEST_STOP:
		return luge_repatch_set_recording(request == LUGE_REQUEST_START);
	case LUGE_REQUEST_ONLY:
		return set_patterns(LUGE_FILTER_ONLY, globs);
	case LUGE_REQUEST_SKIP:
		return set_patterns(LUGE_FILTER_SKIP, globs);
	case LUGE_REQUEST_TRIGGER:
		if (!luge_settings_allow_triggers(&luge_config.settings))
			return luge_problem_set(
				problem, "triggers need a ring; start it with LUGE_MODE=ring");
		return ask_features(request, globs, problem);
	default:
		return -ENOSYS;
	}
}

static void describe_failure(char text[LUGE_CONTROL_TEXT_BYTES], int error)
{
	if (error == -ENOSYS)
		say(text, "its agent does not know this request; use the luge that it came with");
	else if (error == -ENOTSUP || error == -E2BIG)
		say(text, "%s", luge_name_filter_remedy(error));
	else if (error == -ECANCELED)
		say(text, "its recording has stopped for good; luge info says why");
	else
		say(text,
		    "its code could not be changed (%s); lift any policy against writable code, or limit on memory",
		    luge_error_text(error));
}

static void answer(struct luge_control *control, int error, const struct luge_problem *problem)
{
	char text[LUGE_CONTROL_TEXT_BYTES] = "";
	struct survey survey = {0};

	luge_registry_lock();
	luge_registry_each_module(count, &survey);
	if (*problem->text) {
		say(text, "%s", problem->text);
	} else if (error) {
		describe_failure(text, error);
	} else {
		describe_filter(text);
		describe_features(text);
	}
	control->is_recording =
		luge_process_is_recording() && luge_current_phase() == LUGE_PHASE_OPEN;
	luge_registry_unlock();
	control->failed = error != 0;
	control->functions_selected = survey.selected;
	control->functions_loaded = survey.loaded;
	memcpy(control->text, text, sizeof(text));
}

static long serve(void)
{
	struct luge_control *control = luge_trace_control();
	char globs[LUGE_CONTROL_TEXT_BYTES];
	struct luge_problem problem = {""};
	uint32_t ticket;

	if (!control)
		return 0;
	/* Pairs with the client's increment, which follows its writing of the request. */
	ticket = atomic_load_explicit(&control->requested, memory_order_acquire);
	if (ticket == atomic_load_explicit(&control->completed, memory_order_relaxed))
		return 0;
	/* Another process can change the block at any time, so only a copy is read twice. */
	memcpy(globs, control->text, sizeof(globs));
	globs[sizeof(globs) - 1] = '\0';
	luge_registry_await_loader();
	answer(control, perform(control->request, globs, &problem), &problem);
	atomic_store_explicit(&control->completed, ticket, memory_order_release);
	luge_shared_word_wake(&control->completed);
	return 0;
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)problem;
	if (!luge_settings_want_control(settings))
		return 0;
	needs->helper = needs->later_filters = true;
	return 1;
}

/* A request can wait for a helper that is about to start. */
static void announce(bool is_child)
{
	luge_trace_control()->is_served = luge_helper_is_expected(is_child);
}

/*
 * Requests go through the trace, so a child cannot wait for its first event to make one. It does
 * wait a moment, so that a fork which leads straight to exec leaves no file.
 */
static void begin_service(void)
{
	static const struct timespec moment = {.tv_nsec = EXEC_WAIT_NS};
	struct luge_control *control;

	if (luge_current_phase() == LUGE_PHASE_NO_FILE) {
		LUGE_SYSCALL(nanosleep, &moment, NULL);
		luge_slow_path_run(NULL, NULL);
	}
	control = luge_trace_control();
	if (control) {
		luge_helper_use_doorbell(&control->doorbell);
		control->is_served = true;
	}
}

static void end_service(void)
{
	struct luge_control *control = luge_trace_control();

	if (control)
		control->is_served = false;
}

const struct luge_feature luge_control_feature = {
	.configure = configure,
	.on_trace = announce,
	.on_helper_start = begin_service,
	.on_helper_wake = serve,
	.on_helper_end = end_service,
	.lost_without_helper = "control",
};
