#include "record/outcome.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "analysis/overhead.h"
#include "live/file.h"
#include "options/units.h"
#include "reader/search.h"
#include "reader/tally.h"
#include "record/binary.h"
#include "ui/human.h"
#include "ui/now.h"

/* The overhead is worth a remark from this part of the run, and this much time. */
#define HIGH_SHARE 0.1
#define HIGH_NS 10e6

struct summary {
	size_t traces;
	uint64_t processes;
	const char *sum_verb; /* NULL unless the traces are counts or profiles */
	uint64_t summed_calls;
	bool has_earlier_runs;
	size_t snapshots;
	size_t started_traces; /* whose recording was on at some time */
	size_t threads;
	uint64_t events;
	uint64_t overwritten_events;
	uint64_t lost_events;
	uint64_t bytes;
	uint64_t selected_functions;
	struct luge_overhead overhead;
	bool has_budget;
	size_t muted_functions; /* the most that one process has */
	char *warning;          /* the first */
	char *own_path;         /* of the child's latest image */
	uint64_t own_start_unix_ns;
	bool own_has_ending;
	bool own_is_summed; /* and so has no one ending */
};

/* Matches every name that the agent can make from the pattern, numbered ones included. */
static char *glob_for(const char *pattern)
{
	struct luge_bytes glob = {.allocator = &luge_libc_allocator};
	const char *extension = luge_is_trace_name(pattern) ? strrchr(pattern, '.') : NULL;

	for (; *pattern && pattern != extension; pattern++) {
		if (*pattern == '%' && *++pattern != '%')
			luge_bytes_put(&glob, "*", 1);
		else if (*pattern == '/')
			luge_bytes_put(&glob, "/", 1);
		else
			luge_bytes_put(&glob, (char[]){'\\', *pattern}, 2);
	}
	luge_bytes_put_text(&glob, extension ? "*.luge" : "*");
	return luge_need(glob.failed ? NULL : glob.data);
}

/* With LUGE_START=off, the first switch is an off. */
static bool was_never_started(const struct luge_trace *trace)
{
	return !trace->event_count && trace->off_periods.count == 1 &&
	       trace->off_periods.items[0].on_ticks == LUGE_NEVER;
}

static bool has_budget(const struct luge_trace *trace)
{
	for (size_t i = 0; i < trace->settings.count; i++) {
		struct luge_span setting = luge_span_of(trace->settings.items[i]);
		uint64_t ppm;

		if (luge_span_skip(&setting, "LUGE_BUDGET="))
			return !luge_parse_percent(setting, &ppm);
	}
	return false;
}

static void add_trace(struct summary *summary, const struct luge_outcome *outcome,
		      const struct luge_trace *trace)
{
	if (trace->ending == LUGE_ENDING_SNAPSHOT) {
		summary->snapshots++;
		return;
	}
	summary->traces++;
	summary->processes += trace->process_count;
	if (luge_trace_detail(trace) != LUGE_DETAIL_CALLS)
		summary->sum_verb = trace->process.mode == LUGE_MODE_COUNT ? "counted" : "profiled";
	summary->summed_calls += luge_tally_calls(&trace->sums);
	summary->has_earlier_runs |=
		trace->is_summed && trace->process.start_unix_ns < outcome->start_unix_ns;
	summary->started_traces += !was_never_started(trace);
	summary->overwritten_events += trace->overwritten_events;
	summary->threads += trace->threads.count;
	summary->events += trace->event_count;
	summary->lost_events += trace->lost_events;
	summary->bytes += trace->file_bytes;
	luge_overhead_add(&summary->overhead, trace, &LUGE_WHOLE_RUN);
	summary->has_budget |= has_budget(trace);
	summary->muted_functions =
		LUGE_MAX(summary->muted_functions, luge_trace_count_held(trace, LUGE_HOLD_MUTED));
	for (size_t i = 0; i < trace->names.count; i++) {
		for (size_t f = 0; f < trace->names.items[i].record.function_count; f++)
			summary->selected_functions += !!(trace->names.items[i].functions[f].flags &
							  LUGE_FUNCTION_SELECTED);
	}
	if (trace->warnings.count && !summary->warning)
		summary->warning = luge_copy(trace->warnings.items[0]);
	if ((trace->is_summed || trace->process.pid == (uint32_t)outcome->child.pid) &&
	    trace->process.start_unix_ns >= summary->own_start_unix_ns) {
		free(summary->own_path);
		summary->own_path = luge_copy(trace->path);
		summary->own_start_unix_ns = trace->process.start_unix_ns;
		summary->own_has_ending = trace->ending;
		summary->own_is_summed = trace->is_summed;
	}
}

static glob_t find_traces(const struct luge_outcome *outcome)
{
	char *pattern = glob_for(outcome->pattern);
	glob_t found = {0};

	glob(pattern, GLOB_PERIOD, NULL, &found);
	free(pattern);
	return found;
}

static uint64_t summed_file_key(const char *path, uint64_t processes)
{
	return luge_hash_bytes(luge_hash_bytes(0, path, strlen(path)), &processes,
			       sizeof(processes));
}

void luge_outcome_begin(struct luge_outcome *outcome)
{
	glob_t found = find_traces(outcome);

	outcome->summed_files = (struct luge_map){.allocator = &luge_libc_allocator};
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct luge_live_file file;

		if (luge_live_file_open(&file, found.gl_pathv[i], O_RDONLY) < 0)
			continue;
		if (file.is_summed)
			luge_need(luge_map_insert(
				&outcome->summed_files,
				summed_file_key(found.gl_pathv[i], file.summed_processes)));
		close(file.fd);
	}
	globfree(&found);
	outcome->start_unix_ns = luge_now_ns(CLOCK_REALTIME);
}

static bool is_of_this_run(const struct luge_outcome *outcome, const struct luge_trace *trace)
{
	if (trace->is_summed)
		return !luge_map_find(&outcome->summed_files,
				      summed_file_key(trace->path, trace->process_count));
	return outcome->folder || trace->process.start_unix_ns >= outcome->start_unix_ns;
}

static struct summary summarise(const struct luge_outcome *outcome)
{
	glob_t found = find_traces(outcome);
	struct summary summary = {0};

	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct luge_problem ignored;
		struct luge_trace trace;

		if (!luge_trace_load(&trace, found.gl_pathv[i], &ignored) &&
		    is_of_this_run(outcome, &trace))
			add_trace(&summary, outcome, &trace);
		luge_trace_release(&trace);
	}
	globfree(&found);
	return summary;
}

static void note_ending(const char *path, int wait_status)
{
	bool killed = WIFSIGNALED(wait_status);
	struct luge_header header = {
		.end_ns = luge_now_ns(CLOCK_MONOTONIC),
		.ending = killed ? LUGE_ENDING_SIGNAL : LUGE_ENDING_EXIT,
		.status = (uint32_t)(killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status)),
	};
	size_t first = offsetof(struct luge_header, end_ns);
	size_t bytes = offsetof(struct luge_header, stop_cause) - first;
	int fd = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || pwrite(fd, (const char *)&header + first, bytes, (off_t)first) < 0)
		luge_say("warning: cannot note in %s how the program ended", path);
	if (fd >= 0)
		close(fd);
}

static bool gains_privileges(const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
		(getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* What follows the program's name in the explanation. */
static const char *why_no_trace(const char *program)
{
	const char *reason =
		"has no XRay sleds, nor has anything that it loaded or ran; " LUGE_SLED_ADVICE;
	struct luge_problem ignored;
	struct luge_binary binary;

	if (gains_privileges(program))
		return "is setuid, setgid or has capabilities, so the loader will not preload the agent; trace a copy without them";
	if (luge_binary_open(&binary, program, &ignored) < 0)
		return reason;
	if (!luge_image_segment(&binary.file.image, PT_INTERP))
		reason =
			"is statically linked, so nothing can be preloaded into it; link it without -static";
	else if (binary.functions.count)
		reason =
			"has sleds, but the agent made no trace; see its message above, or add --log info";
	luge_binary_close(&binary);
	return reason;
}

static void explain_no_events(const struct summary *summary, const char *program)
{
	if (!summary->traces)
		luge_say("nothing was recorded: %s %s", program, why_no_trace(program));
	else if (!summary->started_traces)
		luge_say(
			"nothing was recorded: recording was never started; run luge ctl PID start while the program runs, or call luge_start() in it");
	else if (!summary->selected_functions && !summary->lost_events && !summary->warning)
		luge_say(
			"nothing was recorded: the filters left no function to trace; luge list %s shows what they select",
			program);
	else if (summary->warning)
		luge_say("nothing was recorded: %s", summary->warning);
	else
		luge_say(
			"nothing was recorded: no traced function was called; widen any filter, or " LUGE_SLED_ADVICE);
}

/* As a shell would take it back. */
static char *quoted(const char *path)
{
	struct luge_bytes text = {.allocator = &luge_libc_allocator};

	for (; *path; path++) {
		if (strchr(" \t\"'\\$&|;<>()[]{}*?!#~`", *path))
			luge_bytes_put(&text, "\\", 1);
		luge_bytes_put(&text, path, 1);
	}
	luge_bytes_put_text(&text, "");
	return luge_need(text.failed ? NULL : text.data);
}

static char *traces_operand(const struct luge_outcome *outcome, const struct summary *summary)
{
	char *operand;
	char *path;

	if (outcome->folder)
		return quoted(outcome->folder);
	if (summary->traces == 1 && summary->own_path)
		return quoted(summary->own_path);
	/* The deepest folder that has no specifier in it. */
	path = luge_print("%.*s", (int)strcspn(outcome->pattern, "%"), outcome->pattern);
	strrchr(path, '/')[1] = '\0';
	operand = quoted(path);
	free(path);
	return operand;
}

/* The text is to be freed. */
static char *describe_amount(const struct summary *summary)
{
	char *processes = luge_print("%s process%s", luge_human_count(summary->processes).text,
				     summary->processes == 1 ? "" : "es");
	char *amount;

	if (summary->sum_verb)
		amount = luge_print("%s %s call%s of %s%s", summary->sum_verb,
				    luge_human_count(summary->summed_calls).text,
				    luge_plural(summary->summed_calls), processes,
				    summary->has_earlier_runs ? ", earlier runs included" : "");
	else
		amount = luge_print("recorded %s%s event%s from %zu thread%s of %s",
				    summary->overwritten_events ? "the latest " : "",
				    luge_human_count(summary->events).text,
				    luge_plural(summary->events), summary->threads,
				    luge_plural(summary->threads), processes);
	free(processes);
	return amount;
}

/* The text is to be freed. The share lacks the pauses, which only a walk would find. */
static char *describe_overhead(const struct summary *summary)
{
	double share = luge_overhead_share(&summary->overhead);

	if (summary->has_budget)
		return luge_print("; the budget muted %s function%s",
				  luge_human_count(summary->muted_functions).text,
				  luge_plural(summary->muted_functions));
	if (share < HIGH_SHARE || summary->overhead.busiest_ns < HIGH_NS)
		return luge_copy("");
	return luge_print("; tracing took %u%% of the run or more, which --budget 5%% would limit",
			  10 * LUGE_MIN((unsigned)(10 * share), 9U));
}

static void say_what_was_recorded(const struct luge_outcome *outcome, const struct summary *summary)
{
	bool killed = WIFSIGNALED(outcome->child.wait_status);
	char *operand = traces_operand(outcome, summary);
	char *amount = describe_amount(summary);
	char *overhead = describe_overhead(summary);
	char *lost = summary->lost_events ? luge_print(", and lost %s",
						       luge_human_count(summary->lost_events).text)
					  : luge_copy("");
	char *snapshots = summary->snapshots
				  ? luge_print(", and %zu snapshot%s", summary->snapshots,
					       luge_plural(summary->snapshots))
				  : luge_copy("");
	char *death = killed ? luge_print("; the program died of signal %d (%s)",
					  WTERMSIG(outcome->child.wait_status),
					  strsignal(WTERMSIG(outcome->child.wait_status)))
			     : luge_copy("");

	luge_say("%s (%s)%s%s%s%s; next: luge %s %s", amount, luge_human_size(summary->bytes).text,
		 snapshots, lost, overhead, death,
		 killed && !summary->sum_verb ? "replay --last 20" : "report", operand);
	free(amount);
	free(overhead);
	free(death);
	free(snapshots);
	free(lost);
	free(operand);
}

void luge_outcome_report(struct luge_outcome *outcome)
{
	struct summary summary = summarise(outcome);

	/* A signal can still strike after the exit handlers. */
	if (summary.own_path && !summary.own_is_summed &&
	    (!summary.own_has_ending || WIFSIGNALED(outcome->child.wait_status)))
		note_ending(summary.own_path, outcome->child.wait_status);
	if (summary.events)
		say_what_was_recorded(outcome, &summary);
	else
		explain_no_events(&summary, outcome->program);
	luge_map_release(&outcome->summed_files);
	free(summary.warning);
	free(summary.own_path);
}
