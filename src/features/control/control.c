#include "features/control/control.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "features/triggers/triggers.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "modules/unmatched.h"
#include "os/lock.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "trace/changes.h"
#include "trace/metadata.h"
#include "trace/trace.h"

struct survey {
	bool refilters;
	bool releases; /* the functions that the program has unpatched one by one */
	uint32_t selected;
	uint32_t loaded;
	int error;
};

/* Whether some sleds are not as the last change wanted them. Under the registry's lock. */
static bool is_incomplete;

static void note_switch(enum luge_change_reason reason)
{
	luge_watched_note_switch();
	luge_changes_add(reason, 0, 0);
}

static void refresh(struct luge_module *module, const char *path, const struct luge_image *image,
		    void *context)
{
	struct survey *survey = context;
	int error;

	if (survey->refilters)
		luge_functions_select(&module->table, &luge_config.filter, path);
	for (size_t i = 0; survey->releases && i < module->table.count; i++)
		module->table.functions[i].disabled_by &= (uint8_t)~LUGE_DISABLED_BY_PROGRAM;
	error = luge_patching_refresh(module, image);
	if (error && !is_incomplete)
		luge_metadata_warn(
			"%s could not be started or stopped: its code cannot be made writable (%s); lift the policy against writable code",
			path, luge_error_text(error));
	survey->error = error ? error : survey->error;
}

/* The trace says "off" for as long as any sled may differ from what the settings ask for. */
static int change(bool recording, bool refilters)
{
	struct survey survey = {.refilters = refilters};

	if (luge_config.is_recording)
		note_switch(LUGE_CHANGE_OFF);
	luge_config.is_recording = recording;
	luge_registry_each_module(refresh, &survey);
	if (recording)
		note_switch(LUGE_CHANGE_ON);
	is_incomplete = survey.error;
	return survey.error;
}

static int release_functions(void)
{
	struct survey survey = {.releases = true};

	luge_config.disables_new_modules = false;
	luge_registry_each_module(refresh, &survey);
	return survey.error;
}

int luge_control_resume(void)
{
	if (luge_current_phase() == LUGE_PHASE_STOPPED)
		return -ECANCELED;
	return luge_config.is_recording && !is_incomplete ? 0 : change(true, false);
}

int luge_control_set_recording(bool recording)
{
	int error = 0;

	luge_registry_lock();
	if (recording)
		error = release_functions();
	if (recording && !error)
		error = luge_control_resume();
	else if (!recording) /* even if it is off: a breakpoint may have kept a function on */
		error = change(false, false);
	luge_registry_unlock();
	return error;
}

/* Returns 0, or -ENOMEM with the filter as it was. */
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
	error = replace_patterns(&luge_config.filter, verdict, list);
	if (!error)
		error = change(luge_config.is_recording, true);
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
	const struct luge_name_filter *filter = &luge_config.filter;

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

static int perform(uint32_t request, const char *globs)
{
	switch (request) {
	case LUGE_REQUEST_STATUS:
		return 0;
	case LUGE_REQUEST_START:
	case LUGE_REQUEST_STOP:
		return luge_control_set_recording(request == LUGE_REQUEST_START);
	case LUGE_REQUEST_ONLY:
		return set_patterns(LUGE_FILTER_ONLY, globs);
	case LUGE_REQUEST_SKIP:
		return set_patterns(LUGE_FILTER_SKIP, globs);
	default:
		return -ENOSYS;
	}
}

static void describe_failure(char text[LUGE_CONTROL_TEXT_BYTES], int error)
{
	if (error == -ENOSYS)
		say(text, "its agent does not know this request; use the luge that it came with");
	else if (error == -ECANCELED)
		say(text, "its recording has stopped for good; luge info says why");
	else
		say(text,
		    "its code could not be changed (%s); lift any policy against writable code, or limit on memory",
		    luge_error_text(error));
}

static void answer(struct luge_control *control, int error)
{
	char text[LUGE_CONTROL_TEXT_BYTES] = "";
	struct survey survey = {0};

	luge_registry_lock();
	luge_registry_each_module(count, &survey);
	if (error)
		describe_failure(text, error);
	else
		describe_filter(text);
	control->is_recording = luge_config.is_recording && luge_current_phase() == LUGE_PHASE_OPEN;
	luge_registry_unlock();
	control->failed = error != 0;
	control->functions_selected = survey.selected;
	control->functions_loaded = survey.loaded;
	memcpy(control->text, text, sizeof(text));
}

void luge_control_serve(void)
{
	struct luge_control *control = luge_trace_control();
	char globs[LUGE_CONTROL_TEXT_BYTES];
	uint32_t ticket;

	if (!control || !luge_config.wants_control)
		return;
	/* Pairs with the client's increment, which follows its writing of the request. */
	ticket = atomic_load_explicit(&control->requested, memory_order_acquire);
	if (ticket == atomic_load_explicit(&control->completed, memory_order_relaxed))
		return;
	/* Another process can change the block at any time, so only a copy is read twice. */
	memcpy(globs, control->text, sizeof(globs));
	globs[sizeof(globs) - 1] = '\0';
	luge_registry_await_loader();
	answer(control, perform(control->request, globs));
	atomic_store_explicit(&control->completed, ticket, memory_order_release);
	luge_shared_word_wake(&control->completed);
}
