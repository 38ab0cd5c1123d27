#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/caveats.h"
#include "cli/reading.h"
#include "report/overhead.h"
#include "report/trigger.h"
#include "ui/escape.h"
#include "ui/human.h"
#include "ui/terminal.h"

static const struct luge_table_column thread_columns[] = {
	{"tid", "Thread", LUGE_CELL_NUMBER},
	{"name", "Name", LUGE_CELL_NAME},
	{"events", "Events", LUGE_CELL_COUNT},
	{"lost_events", "Lost", LUGE_CELL_COUNT},
	{"overwritten_events", "Overwritten", LUGE_CELL_COUNT},
};

static const struct luge_table_column module_columns[] = {
	{"path", "Module", LUGE_CELL_NAME},
	{"functions", "Functions", LUGE_CELL_COUNT},
	{"sleds_patched", "Sleds patched", LUGE_CELL_COUNT},
	{"sleds_unexpected", "Unexpected", LUGE_CELL_COUNT},
	{"sleds_held_by_llvm", "LLVM's", LUGE_CELL_COUNT},
	{"build_id", "Build id", LUGE_CELL_TEXT},
};

static const struct luge_table_column partial_columns[] = {
	{"name", "Partial function", LUGE_CELL_NAME},
	{"module", NULL, LUGE_CELL_TEXT},
	{"unpatched", "Unpatched", LUGE_CELL_FLAG},
	{"muted", "Muted", LUGE_CELL_FLAG},
	{"first_off_ns", "First at", LUGE_CELL_DURATION},
	{"off_periods", "Times", LUGE_CELL_COUNT},
	{"off_ns", "For", LUGE_CELL_DURATION},
};

enum {
	PARTIAL_FUNCTIONS_SHOWN = 20
};

static const struct luge_table_column process_columns[] = {
	{"file", NULL, LUGE_CELL_TEXT},
	{"host", NULL, LUGE_CELL_TEXT},
	{"pid", NULL, LUGE_CELL_NUMBER},
	{"parent_pid", NULL, LUGE_CELL_NUMBER},
	{"executable", NULL, LUGE_CELL_TEXT},
	{"machine", NULL, LUGE_CELL_TEXT},
	{"clock", NULL, LUGE_CELL_TEXT},
	{"start_unix_ns", NULL, LUGE_CELL_NUMBER},
	{"duration_ns", NULL, LUGE_CELL_NUMBER},
	{"ending", NULL, LUGE_CELL_TEXT},
	{"status", NULL, LUGE_CELL_NUMBER},
	{"events", NULL, LUGE_CELL_NUMBER},
	{"lost_events", NULL, LUGE_CELL_NUMBER},
	{"file_bytes", NULL, LUGE_CELL_NUMBER},
	{"mode", NULL, LUGE_CELL_TEXT},
	{"overwritten_events", NULL, LUGE_CELL_NUMBER},
	{"off_periods", NULL, LUGE_CELL_NUMBER},
	{"off_ns", NULL, LUGE_CELL_NUMBER},
	{"snapshots_written", NULL, LUGE_CELL_NUMBER},
	{"triggers_held_back", NULL, LUGE_CELL_NUMBER},
	{"summed_processes", NULL, LUGE_CELL_NUMBER},
	{"paths", NULL, LUGE_CELL_NUMBER},
	{"filtered", NULL, LUGE_CELL_FLAG},
	{"unpatched_functions", NULL, LUGE_CELL_NUMBER},
	{"muted_functions", NULL, LUGE_CELL_NUMBER},
	{"event_cost_ps", NULL, LUGE_CELL_NUMBER},
};

static const char *clock_name(const struct luge_trace *trace)
{
	return trace->process.clock == LUGE_CLOCK_CYCLES ? "cycles" : "monotonic";
}

/* A later image with the same pid and parent on the same host can only have come by exec. */
static bool was_replaced(const struct luge_recording *recording, const struct luge_trace *trace)
{
	for (const struct luge_trace *later = trace + 1;
	     later < recording->traces.items + recording->traces.count; later++) {
		if (later->process.pid == trace->process.pid && !strcmp(later->host, trace->host) &&
		    later->process.parent_pid == trace->process.parent_pid && !later->is_summed &&
		    !luge_traces_overlap(later, trace))
			return true;
	}
	return false;
}

static const char *ending_name(const struct luge_recording *recording,
			       const struct luge_trace *trace)
{
	if (trace->is_summed)
		return trace->is_live ? "running" : NULL;
	if (trace->ending == LUGE_ENDING_SNAPSHOT)
		return "snapshot";
	if (trace->ending)
		return trace->ending == LUGE_ENDING_EXIT ? "exit" : "signal";
	if (trace->is_live)
		return "running";
	return !trace->log_path && was_replaced(recording, trace) ? "exec" : "unknown";
}

static struct luge_table list_threads(const struct luge_reading *reading,
				      const struct luge_trace *trace)
{
	struct luge_table table = LUGE_TABLE_OF(thread_columns);

	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_trace_thread *thread = &trace->threads.items[i];

		if (!luge_selection_has_thread(&reading->selection, thread))
			continue;
		luge_table_number(&table, thread->tid);
		luge_table_text(&table, thread->name);
		luge_table_number(&table, thread->event_count);
		luge_table_number(&table, thread->lost_events);
		luge_table_number(&table, thread->overwritten_events);
	}
	if (trace->process.mode != LUGE_MODE_RING)
		luge_table_hide(&table, "Overwritten");
	return table;
}

static struct luge_table list_modules(const struct luge_trace *trace)
{
	struct luge_table table = LUGE_TABLE_OF(module_columns);

	for (size_t i = 0; i < trace->modules.count; i++) {
		const struct luge_module_record *record = &trace->modules.items[i].record;
		struct luge_build_hex build_id =
			luge_build_hex(luge_module_build_id(&trace->modules.items[i]));

		luge_table_text(&table, trace->modules.items[i].path);
		luge_table_number(&table, record->function_count);
		luge_table_number(&table, record->sleds_patched);
		luge_table_number(&table, record->sleds_unexpected);
		luge_table_number(&table, record->sleds_foreign);
		luge_table_text(&table, record->build_id_bytes ? build_id.text : NULL);
	}
	return table;
}

/* Count mode reads no clock, so only an ending tells how long it ran. */
static bool has_duration(const struct luge_trace *trace)
{
	return !trace->is_summed && (trace->ending || trace->process.mode != LUGE_MODE_COUNT);
}

static uint64_t count_paths(const struct luge_sums *sums)
{
	uint64_t count = 0;

	for (size_t i = LUGE_PATH_FIRST; i < sums->path_count; i++)
		count += sums->paths[i].parent != LUGE_PATH_UNPLACED;
	return count;
}

static struct luge_table list_partial(struct luge_recording *recording,
				      const struct luge_trace *trace, size_t limit)
{
	struct luge_table table = LUGE_TABLE_OF(partial_columns);

	for (size_t i = 0; i < LUGE_MIN(trace->held_functions.count, limit); i++) {
		uint32_t id = trace->held_functions.items[i];
		const struct luge_trace_function *function = luge_trace_function(trace, id);
		uint32_t index = luge_recording_function(recording, trace, id);

		luge_table_text(&table, recording->functions.items[index].name);
		luge_table_text(&table, recording->functions.items[index].module);
		luge_table_number(&table, !!(function->holds & LUGE_HOLD_UNPATCHED));
		luge_table_number(&table, !!(function->holds & LUGE_HOLD_MUTED));
		luge_table_number_if(&table, has_duration(trace), function->first_held_ns);
		luge_table_number_if(&table, has_duration(trace), function->times_held);
		luge_table_number_if(&table, has_duration(trace), function->held_ns);
	}
	return table;
}

static void add_process(struct luge_table *table, const struct luge_recording *recording,
			const struct luge_trace *trace)
{
	luge_table_text(table, luge_trace_name(trace));
	luge_table_text(table, trace->host);
	luge_table_number_if(table, !trace->is_summed, trace->process.pid);
	luge_table_number_if(table, !trace->is_summed, trace->process.parent_pid);
	luge_table_text(table, trace->executable);
	luge_table_text(table, trace->machine);
	luge_table_text(table, clock_name(trace));
	luge_table_number(table, trace->process.start_unix_ns);
	luge_table_number_if(table, has_duration(trace), trace->duration_ns);
	luge_table_text(table, ending_name(recording, trace));
	luge_table_number_if(table, trace->ending && trace->ending != LUGE_ENDING_SNAPSHOT,
			     trace->status);
	luge_table_number(table, trace->event_count);
	luge_table_number(table, trace->lost_events);
	luge_table_number(table, trace->file_bytes);
	luge_table_text(table, luge_trace_mode_name(trace));
	luge_table_number(table, trace->overwritten_events);
	luge_table_number(table, trace->off_periods.count);
	luge_table_number(table, trace->off_ns);
	luge_table_number(table, trace->snapshots_written);
	luge_table_number(table, trace->triggers_held_back);
	luge_table_number_if(table, trace->is_summed, trace->process_count);
	luge_table_number_if(table, trace->process.mode == LUGE_MODE_PROFILE,
			     count_paths(&trace->sums));
	luge_table_number(table, trace->is_sieved);
	luge_table_number(table, luge_trace_count_held(trace, LUGE_HOLD_UNPATCHED));
	luge_table_number(table, luge_trace_count_held(trace, LUGE_HOLD_MUTED));
	luge_table_number_if(table, trace->event_ps, trace->event_ps);
}

static const char *cause_name(const struct luge_trace *trace)
{
	if (luge_trace_has_trigger(trace))
		return "trigger";
	return trace->snapshot.record.cause == LUGE_SNAPSHOT_BY_PROGRAM ? "program" : "command";
}

static const char *trigger_function(struct luge_recording *recording,
				    const struct luge_trace *trace)
{
	uint32_t index = luge_recording_function(recording, trace, trace->snapshot.record.function);

	return recording->functions.items[index].name;
}

static void print_json_snapshot(struct luge_recording *recording, const struct luge_trace *trace,
				struct luge_json *json)
{
	if (!trace->snapshot.trigger) {
		luge_json_text(json, "snapshot", NULL);
		return;
	}
	luge_json_open(json, "snapshot", '{');
	luge_json_text(json, "cause", cause_name(trace));
	luge_json_number(json, "number", trace->snapshot.record.number);
	if (luge_trace_has_trigger(trace)) {
		luge_json_text(json, "function", trigger_function(recording, trace));
		luge_trigger_print_json(trace, trace->snapshot.covered_ns, json);
	}
	luge_json_close(json, '}');
}

static void print_json(struct luge_reading *reading, const struct luge_trace *trace,
		       struct luge_json *json)
{
	struct luge_table tables[] = {LUGE_TABLE_OF(process_columns), list_threads(reading, trace),
				      list_modules(trace),
				      list_partial(&reading->recording, trace, SIZE_MAX)};

	add_process(&tables[0], &reading->recording, trace);
	luge_json_open(json, NULL, '{');
	luge_table_print_json_row(&tables[0], json, 0);
	print_json_snapshot(&reading->recording, trace, json);
	luge_json_texts(json, "command", trace->arguments.items, trace->arguments.count);
	luge_json_texts(json, "settings", trace->settings.items, trace->settings.count);
	luge_json_texts(json, "warnings", (const char *const *)trace->warnings.items,
			trace->warnings.count);
	luge_table_print_json(&tables[1], json, "threads");
	luge_table_print_json(&tables[2], json, "modules");
	luge_table_print_json(&tables[3], json, "partial");
	luge_json_close(json, '}');
	for (size_t i = 0; i < LUGE_COUNT_OF(tables); i++)
		luge_table_release(&tables[i]);
}

static void print_words(const char *label, const char *const *words, size_t count)
{
	printf("%-9s", label);
	for (size_t i = 0; i < count; i++) {
		putchar(' ');
		luge_put_visible(stdout, words[i]);
	}
	puts(count ? "" : " none");
}

static void print_life(const struct luge_recording *recording, const struct luge_trace *trace)
{
	const char *signal = trace->status < 128 ? sigabbrev_np((int)trace->status) : NULL;

	printf("Started   %s UTC", luge_human_date(trace->process.start_unix_ns).text);
	if (has_duration(trace))
		printf(", and ran for %s", luge_human_duration(trace->duration_ns).text);
	putchar('\n');
	if (trace->is_summed)
		return;
	fputs("Ended     ", stdout);
	if (trace->ending == LUGE_ENDING_EXIT)
		printf("with exit status %u\n", trace->status);
	else if (trace->ending == LUGE_ENDING_SIGNAL)
		printf("by signal %u%s%s\n", trace->status, signal ? ", SIG" : "",
		       signal ? signal : "");
	else if (trace->ending == LUGE_ENDING_SNAPSHOT)
		puts("not in this file: it is a snapshot");
	else if (trace->log_path)
		puts("unknown: an XRay log does not say");
	else if (trace->is_live)
		puts("not yet: it is still running");
	else if (was_replaced(recording, trace))
		puts("by exec");
	else
		puts("without running its exit handlers: by a signal, _exit or exec");
}

static void print_snapshot(struct luge_recording *recording, const struct luge_trace *trace)
{
	const struct luge_trace_snapshot *snapshot = &trace->snapshot;

	if (luge_trace_has_trigger(trace)) {
		printf("Snapshot  number %u, for a call of ", snapshot->record.number);
		luge_put_visible(stdout, trigger_function(recording, trace));
		putchar('\n');
		print_words("Trigger", (const char *const[]){snapshot->trigger}, 1);
		fputs("Covers    ", stdout);
		luge_trigger_print_coverage(trace, snapshot->covered_ns);
		putchar('\n');
	} else if (snapshot->record.cause == LUGE_SNAPSHOT_BY_PROGRAM) {
		printf("Snapshot  number %u, by luge_snapshot()\n", snapshot->record.number);
	} else {
		puts("Snapshot  by luge snapshot");
	}
}

static void print_mode(const struct luge_trace *trace)
{
	uint64_t paths = count_paths(&trace->sums);

	printf("Mode      %s", luge_trace_mode_name(trace));
	if (trace->process.mode == LUGE_MODE_PROFILE)
		printf("; %s path%s, from %s thread%s", luge_human_count(paths).text,
		       luge_plural(paths), luge_human_count(trace->sums.thread_count).text,
		       luge_plural(trace->sums.thread_count));
	if (trace->overwritten_events)
		printf("; %s earlier events were overwritten",
		       luge_human_count(trace->overwritten_events).text);
	putchar('\n');
	if (trace->off_periods.count)
		printf("Stopped   %s time%s, for %s in all\n",
		       luge_human_count(trace->off_periods.count).text,
		       luge_plural(trace->off_periods.count),
		       luge_human_duration(trace->off_ns).text);
	if (trace->is_sieved) {
		char *sieve = luge_sieve_text(trace);

		print_words("Filtered", (const char *const[]){sieve}, 1);
		free(sieve);
	}
	if (trace->held_functions.count)
		printf("Partial   %s function%s: %s unpatched by the program, %s muted\n",
		       luge_human_count(trace->held_functions.count).text,
		       luge_plural(trace->held_functions.count),
		       luge_human_count(luge_trace_count_held(trace, LUGE_HOLD_UNPATCHED)).text,
		       luge_human_count(luge_trace_count_held(trace, LUGE_HOLD_MUTED)).text);
	if (trace->snapshots_written || trace->triggers_held_back)
		printf("Snapshots %u written by the agent; its limits held back %u trigger%s\n",
		       trace->snapshots_written, trace->triggers_held_back,
		       luge_plural(trace->triggers_held_back));
}

static void print_identity(const struct luge_trace *trace)
{
	fputs(luge_style(LUGE_STYLE_BOLD), stdout);
	if (trace->is_summed)
		printf("Processes %s, summed%s; the first is described here",
		       luge_human_count(trace->process_count).text,
		       trace->is_live ? ", and some still run" : "");
	else
		printf("Process   %u, child of %u", trace->process.pid, trace->process.parent_pid);
	puts(luge_style(LUGE_STYLE_PLAIN));
}

static void print_table(struct luge_table table)
{
	putchar('\n');
	luge_table_print_text(&table);
	luge_table_release(&table);
}

static void print_text(struct luge_reading *reading, const struct luge_trace *trace)
{
	print_identity(trace);
	print_words("Command", trace->arguments.items, trace->arguments.count);
	print_words("Host", (const char *const[]){trace->host, trace->machine}, 2);
	print_life(&reading->recording, trace);
	print_words("Settings", trace->settings.items, trace->settings.count);
	print_words("Trace", (const char *const[]){luge_trace_name(trace)}, 1);
	printf("Size      %s, in format %u.%u\n", luge_human_size(trace->file_bytes).text,
	       trace->major, trace->minor);
	if (trace->process.mode != LUGE_MODE_COUNT)
		printf("Clock     %s, at %.3f GHz\n", clock_name(trace), 1 / trace->ns_per_tick);
	printf("Events    %s recorded, %s lost\n", luge_human_count(trace->event_count).text,
	       luge_human_count(trace->lost_events).text);
	print_mode(trace);
	if (trace->snapshot.trigger)
		print_snapshot(&reading->recording, trace);
	for (size_t i = 0; i < trace->warnings.count; i++)
		print_words("Note", (const char *const *)&trace->warnings.items[i], 1);
	if (luge_trace_detail(trace) == LUGE_DETAIL_CALLS)
		print_table(list_threads(reading, trace));
	print_table(list_modules(trace));
	if (trace->held_functions.count)
		print_table(list_partial(&reading->recording, trace, PARTIAL_FUNCTIONS_SHOWN));
	if (trace->held_functions.count > PARTIAL_FUNCTIONS_SHOWN)
		puts("There are more; --format json lists them all.");
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_table processes = LUGE_TABLE_OF(process_columns);
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {LUGE_FORMAT_FLAG(&format), {0}};
	struct luge_reading reading;
	struct luge_json json;
	uint64_t shown = 0;

	luge_reading_load(&reading, luge_reading_parse(&reading, command, argc, argv, flags));
	reading.prints_text = format == LUGE_FORMAT_TEXT;
	luge_reading_walk(&reading, &(struct luge_visitor){0});
	if (format == LUGE_FORMAT_JSON) {
		luge_reading_open_json(&reading, &json);
		luge_json_number(&json, "calls", reading.totals.calls);
		luge_overhead_print_json(&reading, &json);
		luge_json_open(&json, "processes", '[');
	}
	for (size_t i = 0; i < reading.recording.traces.count; i++) {
		const struct luge_trace *trace = &reading.recording.traces.items[i];

		if (!luge_selection_has_process(&reading.selection, trace))
			continue;
		if (format == LUGE_FORMAT_JSON) {
			print_json(&reading, trace, &json);
		} else if (format == LUGE_FORMAT_CSV) {
			add_process(&processes, &reading.recording, trace);
		} else {
			print_text(&reading, trace);
			putchar('\n');
		}
		shown += trace->is_superseded ? 0 : trace->process_count;
	}
	if (format == LUGE_FORMAT_JSON) {
		luge_json_close(&json, ']');
		luge_json_close(&json, '}');
	} else if (format == LUGE_FORMAT_CSV) {
		luge_table_print_csv(&processes);
	} else {
		printf("%s call%s in %s process%s.", luge_human_count(reading.totals.calls).text,
		       luge_plural(reading.totals.calls), luge_human_count(shown).text,
		       shown == 1 ? "" : "es");
		if (luge_reading_has_times(&reading))
			printf(" The agent paused threads for %s in all.",
			       luge_human_duration(reading.totals.paused_ns).text);
		luge_overhead_print(&reading);
		putchar('\n');
	}
	luge_table_release(&processes);
	luge_reading_finish(&reading);
	return 0;
}

const struct luge_command luge_info_command = {
	.name = "info",
	.summary = "show a trace's processes, threads, modules and losses",
	.operands = "[TRACE...]",
	.description =
		"Prints what was recorded, with which settings, how each process ended, and what\n"
		"was lost.\n" LUGE_TRACE_HELP,
	.run = run,
};
