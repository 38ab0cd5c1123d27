/* A process, for people to read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/info/process.h"
#include "command/trigger.h"
#include "lib/render/terminal.h"
#include "lib/util/escape.h"
#include "lib/util/human.h"

enum {
	PARTIAL_FUNCTIONS_SHOWN = 20
};

static void print_words(const char *label, const char *const *words, size_t count)
{
	printf("%-9s", label);
	for (size_t i = 0; i < count; i++) {
		putchar(' ');
		luge_put_visible(stdout, words[i]);
	}
	puts(count ? "" : " none");
}

static void print_life(const struct luge_recording *recording, const struct luge_tracefile *trace)
{
	const char *signal = trace->status < 128 ? sigabbrev_np((int)trace->status) : NULL;

	printf("Started   %s UTC", luge_human_date(trace->process.start_unix_ns).text);
	if (luge_info_has_duration(trace))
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
	else if (luge_info_was_replaced(recording, trace))
		puts("by exec");
	else
		puts("without running its exit handlers: by a signal, _exit or exec");
}

static void print_snapshot(struct luge_recording *recording, const struct luge_tracefile *trace)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;

	if (luge_tracefile_has_trigger(trace)) {
		printf("Snapshot  number %u, for a call of ", snapshot->record.number);
		luge_put_visible(stdout, luge_info_trigger_function(recording, trace));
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

static void print_mode(const struct luge_tracefile *trace)
{
	uint64_t paths = luge_info_count_paths(&trace->profile);

	printf("Mode      %s", luge_tracefile_mode_name(trace));
	if (trace->process.mode == LUGE_MODE_PROFILE)
		printf("; %s path%s, from %s thread%s", luge_human_count(paths).text,
		       luge_plural(paths), luge_human_count(trace->profile.thread_count).text,
		       luge_plural(trace->profile.thread_count));
	if (trace->overwritten_events)
		printf("; %s earlier events were overwritten",
		       luge_human_count(trace->overwritten_events).text);
	putchar('\n');
	if (trace->off_count)
		printf("Stopped   %s time%s, for %s in all\n",
		       luge_human_count(trace->off_count).text, luge_plural(trace->off_count),
		       luge_human_duration(trace->off_ns).text);
	if (trace->summary_end_ns)
		printf("Summary   the starts, stops and muting of the first %s are kept as totals\n",
		       luge_human_duration(trace->summary_end_ns).text);
	if (trace->has_call_filter) {
		char *call_filter = luge_call_filter_text(trace);

		print_words("Filtered", (const char *const[]){call_filter}, 1);
		free(call_filter);
	}
	if (trace->disabled_functions.count)
		printf("Partial   %s function%s: %s unpatched by the program, %s muted\n",
		       luge_human_count(trace->disabled_functions.count).text,
		       luge_plural(trace->disabled_functions.count),
		       luge_human_count(
			       luge_tracefile_count_disabled(trace, LUGE_DISABLED_UNPATCHED))
			       .text,
		       luge_human_count(luge_tracefile_count_disabled(trace, LUGE_DISABLED_MUTED))
			       .text);
	if (trace->snapshots_written || trace->triggers_held_back)
		printf("Snapshots %u written by the agent; its limits held back %u trigger%s\n",
		       trace->snapshots_written, trace->triggers_held_back,
		       luge_plural(trace->triggers_held_back));
}

static void print_identity(const struct luge_tracefile *trace)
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

void luge_info_print_text(struct luge_session *session, const struct luge_tracefile *trace)
{
	print_identity(trace);
	print_words("Command", trace->arguments.items, trace->arguments.count);
	print_words("Host", (const char *const[]){trace->host, trace->machine}, 2);
	print_life(&session->recording, trace);
	print_words("Settings", trace->settings.items, trace->settings.count);
	print_words("Trace", (const char *const[]){luge_tracefile_name(trace)}, 1);
	printf("Size      %s, in format %u.%u\n", luge_human_size(trace->file_bytes).text,
	       trace->major, trace->minor);
	if (trace->process.mode != LUGE_MODE_COUNT)
		printf("Clock     %s, at %.3f GHz\n", luge_info_clock_name(trace),
		       1 / trace->ns_per_tick);
	printf("Events    %s recorded, %s lost\n", luge_human_count(trace->event_count).text,
	       luge_human_count(trace->lost_events).text);
	print_mode(trace);
	if (trace->snapshot.trigger)
		print_snapshot(&session->recording, trace);
	for (size_t i = 0; i < trace->warnings.count; i++)
		print_words("Note", (const char *const *)&trace->warnings.items[i], 1);
	if (luge_tracefile_level(trace) == LUGE_DATA_CALLS)
		print_table(luge_info_list_threads(session, trace));
	print_table(luge_info_list_modules(trace));
	if (trace->disabled_functions.count)
		print_table(luge_info_list_partial(&session->recording, trace,
						   PARTIAL_FUNCTIONS_SHOWN));
	if (trace->disabled_functions.count > PARTIAL_FUNCTIONS_SHOWN)
		puts("There are more; --format json lists them all.");
}
