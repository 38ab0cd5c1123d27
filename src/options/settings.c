#include "options/settings.h"

#include <errno.h>
#include <string.h>

#include "format/layout.h"
#include "options/arguments.h"
#include "options/libcall_choice.h"
#include "options/output_path.h"
#include "options/triggers.h"
#include "options/units.h"

#define DEFAULT_MAX_SIZE_BYTES (4 * LUGE_GIB)
#define DEFAULT_MAX_PATHS 100000
#define DEFAULT_SNAPSHOT_LIMIT 10
#define MOST_KEPT_CHILDREN 1000

static int parse_text(const struct luge_option *option, const char *value, void *field,
		      struct luge_problem *problem)
{
	(void)option;
	(void)problem;
	*(const char **)field = value;
	return 0;
}

static int parse_output(const struct luge_option *option, const char *value, void *field,
			struct luge_problem *problem)
{
	if (luge_output_check(value, problem) < 0)
		return -EINVAL;
	return parse_text(option, value, field, problem);
}

static int parse_choice(const struct luge_option *option, const char *value, void *field,
			struct luge_problem *problem)
{
	if (luge_parse_choice(luge_span_of(value), option->value, field) < 0)
		return luge_problem_set(problem, "use %s", option->value);
	return 0;
}

static int parse_size(const struct luge_option *option, const char *value, void *field,
		      struct luge_problem *problem)
{
	uint64_t bytes;

	if (luge_parse_size(luge_span_of(value), &bytes) < 0 || bytes < option->least ||
	    bytes > option->most)
		return luge_problem_set(problem, "use a size from %lluK to %lluG, such as 16M",
					(unsigned long long)(option->least / LUGE_KIB),
					(unsigned long long)(option->most / LUGE_GIB));
	*(uint64_t *)field = bytes;
	return 0;
}

static int parse_triggers(const struct luge_option *option, const char *value, void *field,
			  struct luge_problem *problem)
{
	struct luge_triggers triggers;

	if (luge_triggers_parse(&triggers, value, problem) < 0)
		return -EINVAL;
	return parse_text(option, value, field, problem);
}

static int parse_arguments(const struct luge_option *option, const char *value, void *field,
			   struct luge_problem *problem)
{
	for (const char *list = value; *list;) {
		struct luge_argument_choice choice;

		if (luge_argument_choice_parse(&choice, luge_list_next(&list)) < 0)
			return luge_problem_set(problem, "use GLOB, or GLOB/N with N from 0 to %d",
						LUGE_ARGUMENTS_MAX);
	}
	return parse_text(option, value, field, problem);
}

static int parse_strings(const struct luge_option *option, const char *value, void *field,
			 struct luge_problem *problem)
{
	for (const char *list = value; *list;) {
		struct luge_argument_choice choice;

		if (luge_string_choice_parse(&choice, luge_list_next(&list)) < 0)
			return luge_problem_set(
				problem,
				"use GLOB/N, where N from 1 to %d is the argument that points to the text",
				LUGE_ARGUMENTS_MAX);
	}
	return parse_text(option, value, field, problem);
}

static int parse_libcalls(const struct luge_option *option, const char *value, void *field,
			  struct luge_problem *problem)
{
	struct luge_libcall_choice choice;

	if (luge_libcall_choice_parse(&choice, value, problem) < 0)
		return -EINVAL;
	return parse_text(option, value, field, problem);
}

static int parse_switch(const struct luge_option *option, const char *value, void *field,
			struct luge_problem *problem)
{
	if (luge_parse_switch(luge_span_of(value), field) < 0)
		return luge_problem_set(problem, "use %s", option->value);
	return 0;
}

static int parse_count(const struct luge_option *option, const char *value, void *field,
		       struct luge_problem *problem)
{
	uint64_t count;
	int error = luge_parse_count(luge_span_of(value), &count);

	if (option->most && (error || count < option->least || count > option->most))
		return luge_problem_set(problem, "use a whole number from %llu to %llu",
					(unsigned long long)option->least,
					(unsigned long long)option->most);
	if (error)
		return luge_problem_set(problem, "use a whole number");
	*(uint64_t *)field = count;
	return 0;
}

static int parse_duration(const struct luge_option *option, const char *value, void *field,
			  struct luge_problem *problem)
{
	(void)option;
	if (luge_parse_duration(luge_span_of(value), field) < 0)
		return luge_problem_set(problem, "use a time with its unit, such as 500ms");
	return 0;
}

static int parse_period(const struct luge_option *option, const char *value, void *field,
			struct luge_problem *problem)
{
	const uint64_t least_ns = 10000, most_ns = 100000000;
	uint64_t ns;

	(void)option;
	if (luge_parse_duration(luge_span_of(value), &ns) < 0 || ns < least_ns || ns > most_ns)
		return luge_problem_set(problem, "use a time from 10us to 100ms");
	*(uint64_t *)field = ns;
	return 0;
}

static int parse_budget(const struct luge_option *option, const char *value, void *field,
			struct luge_problem *problem)
{
	uint64_t ppm = 0;

	(void)option;
	if (!luge_span_is(luge_span_trim(luge_span_of(value)), "off") &&
	    (luge_parse_percent(luge_span_of(value), &ppm) < 0 || !ppm))
		return luge_problem_set(problem, "use a share above zero, such as 5%%, or off");
	*(uint64_t *)field = ppm;
	return 0;
}

#define FIELD(parser, name) .parse = (parser), .field_offset = offsetof(struct luge_settings, name)

const struct luge_option luge_options[] = {
	{"LUGE_OUTPUT", "output", "PATH",
	 "the file, with %e program, %p pid, %h host, %t start time, %m build, %{NAME} variable; or unix:SOCKET",
	 LUGE_DEFAULT_OUTPUT, FIELD(parse_output, output)},
	{"LUGE_MODE", "mode", LUGE_MODE_CHOICES,
	 "what to keep: every call, each thread's latest, a call tree, or counts", "trace",
	 FIELD(parse_choice, mode)},
	{"LUGE_ONLY", "only", "GLOBS",
	 "trace only these: NAME, NAME@MODULE or src:FILE, comma-separated", "all",
	 FIELD(parse_text, only), .is_list = true},
	{"LUGE_SKIP", "skip", "GLOBS", "never trace these", NULL, FIELD(parse_text, skip),
	 .is_list = true},
	{"LUGE_FILTER_FILE", "filter-file", "FILE",
	 "the same from a file: [always], [never], fun: and src: lines", NULL,
	 FIELD(parse_text, filter_file)},
	{"LUGE_RESOLVED", "resolved", "FILE",
	 "what the patterns match in debug files; luge record sets this itself", NULL,
	 FIELD(parse_text, resolved)},
	{"LUGE_INSIDE", "inside", "GLOBS", "keep only these calls, and what runs inside them", NULL,
	 FIELD(parse_text, inside), .is_list = true},
	{"LUGE_MIN_TIME", "min-time", "TIME", "keep only calls that take this long", NULL,
	 FIELD(parse_duration, min_time_ns)},
	{"LUGE_MAX_DEPTH", "max-depth", "N", "keep only this many levels of calls", NULL,
	 FIELD(parse_count, max_depth), .least = 1, .most = LUGE_FUNCTION_ID_LIMIT},
	{"LUGE_ARGS", "args", "GLOBS",
	 "record the result, and six arguments or as many as GLOB/N says", NULL,
	 FIELD(parse_arguments, args), .is_list = true},
	{"LUGE_STRINGS", "strings", "GLOB/N",
	 "record the text that argument N, from 1, points to, up to 256 bytes", NULL,
	 FIELD(parse_strings, strings), .is_list = true},
	{"LUGE_BACKTRACE", "backtrace", "GLOBS", "record the native stack when these are called",
	 NULL, FIELD(parse_text, backtrace), .is_list = true},
	{"LUGE_BUDGET", "budget", "PERCENT",
	 "mute hot, short functions to hold the overhead under this", "off",
	 FIELD(parse_budget, budget_ppm)},
	{"LUGE_BUFFER", "buffer", "SIZE",
	 "buffer memory per thread; in ring mode, the history kept",
	 "128K, or 1M for a ring or a helper", FIELD(parse_size, buffer_bytes),
	 .least = LUGE_RING_MIN_BYTES, .most = LUGE_RING_MAX_BYTES},
	{"LUGE_MAX_SIZE", "max-size", "SIZE", "stop recording at this file size", "4G",
	 FIELD(parse_size, max_size_bytes), .least = 16 * LUGE_KIB, .most = LUGE_GIB << 20},
	{"LUGE_MAX_PATHS", "max-paths", "N", "in profile mode, the most call paths per thread",
	 "100000", FIELD(parse_count, max_paths), .least = 1, .most = LUGE_PATHS_MAX},
	{"LUGE_DRAIN", "drain", "auto|inline|thread",
	 "who compresses full buffers: their own thread, or a helper", "auto",
	 FIELD(parse_choice, drain)},
	{"LUGE_CLOCK", "clock", "auto|cycles|monotonic|sampled",
	 "the time source; sampled disturbs the program least", "auto", FIELD(parse_choice, clock)},
	{"LUGE_SAMPLE_PERIOD", "sample-period", "TIME", "the time between samples of that clock",
	 "100us", FIELD(parse_period, sample_period_ns)},
	{"LUGE_TIMED", "timed", "GLOBS", "keep exact times for these under the sampled clock", NULL,
	 FIELD(parse_text, timed), .is_list = true},
	{"LUGE_WAITS", "waits", LUGE_SWITCH_CHOICES,
	 "record whether a thread was running, runnable or blocked", "on",
	 FIELD(parse_switch, waits)},
	{"LUGE_LIBCALLS", "libcalls", "GLOBS",
	 "library functions to record: blocking, off, or others such as malloc",
	 LUGE_DEFAULT_LIBCALLS, FIELD(parse_libcalls, libcalls), .is_list = true},
	{"LUGE_CONTROL", "control", LUGE_SWITCH_CHOICES, "accept luge ctl", "off",
	 FIELD(parse_switch, control)},
	{"LUGE_START", "start", LUGE_SWITCH_CHOICES,
	 "off starts with nothing patched, and implies control", "on", FIELD(parse_switch, start)},
	{"LUGE_SNAPSHOT_ON", "snapshot-on", "TRIGGERS",
	 "in ring mode, write a snapshot after GLOB or GLOB>TIME", NULL,
	 FIELD(parse_triggers, snapshot_on), .is_list = true},
	{"LUGE_SNAPSHOT_LIMIT", "snapshot-limit", "N", "the most snapshots that triggers keep",
	 "10", FIELD(parse_count, snapshot_limit)},
	{"LUGE_SNAPSHOT_KEEP", "snapshot-keep", "first|latest|worst",
	 "which snapshots to keep at that limit", "first", FIELD(parse_choice, snapshot_keep)},
	{"LUGE_SNAPSHOT_INTERVAL", "snapshot-interval", "TIME",
	 "the least time between them, but for a call twice as slow", "1s",
	 FIELD(parse_duration, snapshot_interval_ns)},
	{"LUGE_KEEP_CHILDREN", "keep-children", "N",
	 "in ring mode, keep the rings of only the last N forked children to have ended", NULL,
	 FIELD(parse_count, keep_children), .least = 1, .most = MOST_KEPT_CHILDREN},
	{"LUGE_LOG", "log", "quiet|warn|info|debug", "how much the agent says on standard error",
	 "warn", FIELD(parse_choice, log)},
	{0},
};

void luge_settings_init(struct luge_settings *settings)
{
	*settings = (struct luge_settings){
		.output = LUGE_DEFAULT_OUTPUT,
		.max_size_bytes = DEFAULT_MAX_SIZE_BYTES,
		.max_paths = DEFAULT_MAX_PATHS,
		.snapshot_limit = DEFAULT_SNAPSHOT_LIMIT,
		.sample_period_ns = 100000,
		.snapshot_interval_ns = LUGE_NS_PER_SECOND,
		.start = true,
		.waits = true,
		.log = LUGE_LOG_WARN,
	};
}

int luge_settings_set(struct luge_settings *settings, const struct luge_option *option,
		      const char *shown_as, const char *value, struct luge_problem *problem)
{
	struct luge_problem accepted;

	if (!luge_span_trim(luge_span_of(value)).length)
		return 0;
	if (option->parse(option, value, (char *)settings + option->field_offset, &accepted) < 0)
		return luge_problem_set(problem, "%s cannot be '%.200s': %s", shown_as, value,
					accepted.text);
	return 0;
}

bool luge_settings_want_times(const struct luge_settings *settings)
{
	return settings->mode != LUGE_MODE_COUNT;
}

bool luge_settings_want_samples(const struct luge_settings *settings)
{
	return settings->clock == LUGE_CHOOSE_SAMPLED && luge_settings_want_times(settings);
}

bool luge_settings_allow_triggers(const struct luge_settings *settings)
{
	return settings->mode == LUGE_MODE_RING;
}

/* The first variable that is set and needs individual calls to be recorded, or NULL. */
static const char *variable_for_calls(const struct luge_settings *settings)
{
	if (settings->args || settings->backtrace)
		return settings->args ? "LUGE_ARGS" : "LUGE_BACKTRACE";
	if (settings->strings)
		return "LUGE_STRINGS";
	if (settings->min_time_ns || settings->max_depth)
		return settings->min_time_ns ? "LUGE_MIN_TIME" : "LUGE_MAX_DEPTH";
	return settings->inside ? "LUGE_INSIDE" : NULL;
}

int luge_settings_check(const struct luge_settings *settings, struct luge_problem *problem)
{
	if (!luge_mode_keeps_calls(settings->mode) && variable_for_calls(settings))
		return luge_problem_set(
			problem,
			"%s is about single calls, which only trace and ring mode keep; unset it, or change LUGE_MODE",
			variable_for_calls(settings));
	if (settings->budget_ppm && settings->mode == LUGE_MODE_COUNT)
		return luge_problem_set(
			problem,
			"LUGE_BUDGET would make counts inexact; unset it, or change LUGE_MODE");
	if (settings->snapshot_on && !luge_settings_allow_triggers(settings))
		return luge_problem_set(
			problem, "LUGE_SNAPSHOT_ON needs a ring; add LUGE_MODE=ring (--mode ring)");
	if (settings->snapshot_keep != LUGE_KEEP_FIRST && luge_output_socket(settings->output))
		return luge_problem_set(
			problem,
			"LUGE_SNAPSHOT_KEEP cannot remove what luge collect has saved; unset it, or set LUGE_OUTPUT to a file");
	if (settings->keep_children &&
	    (settings->mode != LUGE_MODE_RING || luge_output_socket(settings->output)))
		return luge_problem_set(
			problem,
			"LUGE_KEEP_CHILDREN removes only rings that are files; unset it, or set LUGE_MODE=ring and LUGE_OUTPUT to a file");
	if (luge_output_is_shared(settings->output) && settings->mode != LUGE_MODE_COUNT)
		return luge_problem_set(
			problem,
			"only counts can add into one file, as %%m in LUGE_OUTPUT asks; set LUGE_MODE=count, or use %%p and then luge merge");
	if (luge_output_is_shared(settings->output) && luge_settings_want_control(settings))
		return luge_problem_set(
			problem,
			"a file that processes share cannot control one of them; take %%m out of LUGE_OUTPUT, or unset LUGE_CONTROL and LUGE_START");
	return 0;
}

bool luge_settings_owns(const char *entry)
{
	return !strncmp(entry, LUGE_VARIABLE_PREFIX, strlen(LUGE_VARIABLE_PREFIX));
}

int luge_settings_apply(struct luge_settings *settings, const char *entry,
			struct luge_problem *problem)
{
	struct luge_span name = {entry, strcspn(entry, "=")};
	const struct luge_option *nearest = luge_options;

	if (!luge_settings_owns(entry) || !entry[name.length] ||
	    luge_span_is(name, LUGE_RUN_VARIABLE))
		return 0;
	for (const struct luge_option *option = luge_options; option->variable; option++) {
		if (!strncmp(entry, option->variable, name.length) &&
		    !option->variable[name.length])
			return luge_settings_set(settings, option, option->variable,
						 entry + name.length + 1, problem);
		if (luge_span_distance(name, option->variable) <
		    luge_span_distance(name, nearest->variable))
			nearest = option;
	}
	luge_problem_set(problem, "%.*s is not a setting and is ignored; did you mean %s?",
			 LUGE_SPAN_ARGS(name), nearest->variable);
	return -ENOENT;
}
