#include "command/record/summary.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "command/suggestions.h"
#include "lib/load/load.h"
#include "lib/load/search.h"
#include "lib/process/file.h"
#include "lib/trace/chunks.h"
#include "lib/trace/profile_merge.h"
#include "lib/util/now.h"
#include "options/settings.h"
#include "options/units.h"

/* Matches every name that the agent can make from the pattern, numbered ones included. */
static char *glob_for(const char *pattern)
{
	struct luge_bytes glob = {.allocator = &luge_libc_allocator};
	const char *extension = luge_is_trace_name(pattern) ? strrchr(pattern, '.') : NULL;

	for (; *pattern && pattern != extension; pattern++) {
		if (*pattern == '%' && *++pattern != '%') {
			luge_bytes_put(&glob, "*", 1);
			pattern += *pattern == '{' ? strcspn(pattern, "}") : 0;
		} else if (*pattern == '/') {
			luge_bytes_put(&glob, "/", 1);
		} else {
			luge_bytes_put(&glob, (char[]){'\\', *pattern}, 2);
		}
	}
	luge_bytes_put_text(&glob, extension ? "*.luge" : "*");
	return luge_check_bytes(&glob);
}

/* With LUGE_START=off, the trace begins with an off period. */
static bool was_never_started(const struct luge_tracefile *trace)
{
	return !trace->event_count && trace->off_periods.count == 1 &&
	       trace->off_periods.items[0].on_ticks == LUGE_NEVER;
}

static bool has_budget(const struct luge_tracefile *trace)
{
	const char *setting = luge_tracefile_setting(trace, "LUGE_BUDGET");
	uint64_t ppm;

	return setting && !luge_parse_percent(luge_span_of(setting), &ppm);
}

static void add_trace(struct luge_run_summary *summary, const struct luge_outcome *outcome,
		      const struct luge_tracefile *trace)
{
	if (trace->ending == LUGE_ENDING_SNAPSHOT) {
		summary->snapshots++;
		return;
	}
	summary->traces++;
	summary->processes += trace->process_count;
	if (luge_tracefile_level(trace) != LUGE_DATA_CALLS)
		summary->sum_verb = trace->process.mode == LUGE_MODE_COUNT ? "counted" : "profiled";
	summary->summed_calls += luge_profile_count_calls(&trace->profile);
	summary->has_earlier_runs |=
		trace->is_summed && trace->process.start_unix_ns < outcome->start_unix_ns;
	summary->started_traces += !was_never_started(trace);
	summary->overwritten_events += trace->overwritten_events;
	summary->threads += trace->threads.count;
	summary->events += trace->event_count;
	summary->lost_events += trace->lost_events;
	summary->bytes += trace->file_bytes;
	luge_overhead_add(&summary->overhead, trace);
	luge_sampling_add(&summary->sampling, trace);
	summary->min_ns = LUGE_MAX(summary->min_ns, trace->call_filter.min_ns);
	summary->has_budget |= has_budget(trace);
	summary->muted_functions =
		LUGE_MAX(summary->muted_functions,
			 luge_tracefile_count_disabled(trace, LUGE_DISABLED_MUTED));
	for (size_t i = 0; i < trace->names.count; i++) {
		for (size_t f = 0; f < trace->names.items[i].record.function_count; f++)
			summary->selected_functions += !!(trace->names.items[i].functions[f].flags &
							  LUGE_FUNCTION_SELECTED);
	}
	if (trace->unmatched_patterns.count && !summary->has_suggested_names) {
		luge_suggestions_say_for_agent(trace);
		summary->has_suggested_names = true;
	}
	if (trace->warnings.count && !summary->warning)
		summary->warning = luge_xstrdup(trace->warnings.items[0]);
	if ((trace->is_summed || outcome->attachment ||
	     trace->process.pid == (uint32_t)outcome->child.pid) &&
	    trace->process.start_unix_ns >= summary->own_start_unix_ns) {
		free(summary->own_path);
		summary->own_path = luge_xstrdup(trace->path);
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

/* Runs on several hosts can share a folder, so neither a process id nor a time would do alone. */
static void name_run(struct luge_outcome *outcome)
{
	uint64_t id;

	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
		id = luge_hash(outcome->start_unix_ns, 64) ^ (uint64_t)getpid();
	snprintf(outcome->run_id, sizeof(outcome->run_id), "%016" PRIx64, id);
	setenv(LUGE_RUN_VARIABLE, outcome->run_id, 1);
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
			luge_check_alloc(luge_map_insert(
				&outcome->summed_files,
				summed_file_key(found.gl_pathv[i], file.summed_processes)));
		close(file.fd);
	}
	globfree(&found);
	outcome->start_unix_ns = luge_now_ns(CLOCK_REALTIME);
	name_run(outcome);
}

static bool names_another_run(const struct luge_outcome *outcome, const struct luge_bytes *process)
{
	static const char setting[] = "setting\0" LUGE_RUN_VARIABLE "=";

	return memmem(process->data, process->size, setting, sizeof(setting) - 1) &&
	       !memmem(process->data, process->size, outcome->run_id, sizeof(outcome->run_id));
}

/* It reads only the first chunk, since a folder can hold the large traces of many other runs. */
static bool is_of_another_run(const struct luge_outcome *outcome, const char *path)
{
	struct luge_bytes payload = {.allocator = &luge_libc_allocator};
	struct luge_live_file file;
	struct luge_chunk chunk;
	bool is_other;

	if (luge_live_file_open(&file, path, O_RDONLY) < 0)
		return false;
	is_other = !file.is_summed &&
		   !luge_chunk_read(file.fd, LUGE_HEADER_BYTES, &chunk, &payload) && payload.size &&
		   names_another_run(outcome, &payload);
	luge_bytes_release(&payload);
	close(file.fd);
	return is_other;
}

/*
 * A program can remove LUGE_RUN from its children's environment. Their traces are then recognised
 * by their start time.
 */
static bool is_of_this_run(const struct luge_outcome *outcome, const struct luge_tracefile *trace)
{
	if (trace->is_summed)
		return !luge_map_find(&outcome->summed_files,
				      summed_file_key(trace->path, trace->process_count));
	return luge_tracefile_setting(trace, LUGE_RUN_VARIABLE) ||
	       trace->process.start_unix_ns >= outcome->start_unix_ns;
}

void luge_run_summarise(const struct luge_outcome *outcome, struct luge_run_summary *summary)
{
	glob_t found = find_traces(outcome);

	free(summary->own_path);
	summary->own_path = NULL;
	summary->own_start_unix_ns = 0;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct luge_problem ignored;
		struct luge_tracefile trace;

		if (is_of_another_run(outcome, found.gl_pathv[i]))
			continue;
		if (!luge_tracefile_load(&trace, found.gl_pathv[i], &ignored) &&
		    is_of_this_run(outcome, &trace))
			add_trace(summary, outcome, &trace);
		luge_tracefile_release(&trace);
	}
	globfree(&found);
}
