/* A process, for people to read. */
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/info/process.h"
#include "command/trigger.h"
#include "lib/util/human.h"
#include "lib/util/system_names.h"

enum {
	PARTIAL_FUNCTIONS_SHOWN = 20
};

static void add_words(struct luge_document *document, const char *label, const char *const *words,
		      size_t count)
{
	luge_document_paragraph(document, "%-9s%s", label, count ? "" : " none");
	for (size_t i = 0; i < count; i++)
		luge_document_append(document, " %s", words[i]);
}

static void add_life(struct luge_document *document, const struct luge_recording *recording,
		     const struct luge_tracefile *trace)
{
	const char *signal = trace->status < 128 ? luge_signal_name((int)trace->status) : NULL;

	luge_document_paragraph(document, "Started   %s UTC",
				luge_human_date(trace->process.start_unix_ns).text);
	if (luge_info_has_duration(trace))
		luge_document_append(document, ", and ran for %s",
				     luge_human_duration(trace->duration_ns).text);
	if (trace->is_summed)
		return;
	luge_document_paragraph(document, "Ended     ");
	if (trace->ending == LUGE_ENDING_EXIT)
		luge_document_append(document, "with exit status %u", trace->status);
	else if (trace->ending == LUGE_ENDING_SIGNAL)
		luge_document_append(document, "by signal %u%s%s", trace->status,
				     signal ? ", " : "", signal ? signal : "");
	else if (trace->ending == LUGE_ENDING_SNAPSHOT)
		luge_document_append(document, "not in this file: it is a snapshot");
	else if (trace->ending == LUGE_ENDING_DETACH)
		luge_document_append(document, "not in this file: luge detached, and it ran on");
	else if (trace->log_path)
		luge_document_append(document, "unknown: an XRay log does not say");
	else if (trace->is_live)
		luge_document_append(document, "not yet: it is still running");
	else if (luge_info_was_replaced(recording, trace))
		luge_document_append(document, "by exec");
	else
		luge_document_append(
			document, "without running its exit handlers: by a signal, _exit or exec");
}

static void add_snapshot(struct luge_document *document, struct luge_recording *recording,
			 const struct luge_tracefile *trace)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;

	if (luge_tracefile_has_trigger(trace)) {
		luge_document_paragraph(document, "Snapshot  number %u, for a call of %s",
					snapshot->record.number,
					luge_info_trigger_function(recording, trace));
		luge_document_paragraph(document, "Trigger   %s", snapshot->trigger);
		luge_document_paragraph(document, "Covers    ");
		luge_trigger_append_coverage(trace, snapshot->covered_ns, document);
	} else if (snapshot->record.cause == LUGE_SNAPSHOT_BY_PROGRAM) {
		luge_document_paragraph(document, "Snapshot  number %u, by luge_snapshot()",
					snapshot->record.number);
	} else {
		luge_document_paragraph(document, "Snapshot  by luge snapshot");
	}
}

static void add_mode(struct luge_document *document, const struct luge_tracefile *trace)
{
	uint64_t paths = luge_info_count_paths(&trace->profile);

	luge_document_paragraph(document, "Mode      %s", luge_tracefile_mode_name(trace));
	if (trace->process.mode == LUGE_MODE_PROFILE)
		luge_document_append(document, "; %s path%s, from %s thread%s",
				     luge_human_count(paths).text, luge_plural(paths),
				     luge_human_count(trace->profile.thread_count).text,
				     luge_plural(trace->profile.thread_count));
	if (trace->overwritten_events)
		luge_document_append(document, "; %s earlier events were overwritten",
				     luge_human_count(trace->overwritten_events).text);
	if (trace->off_count)
		luge_document_paragraph(document, "Stopped   %s time%s, for %s in all",
					luge_human_count(trace->off_count).text,
					luge_plural(trace->off_count),
					luge_human_duration(trace->off_ns).text);
	if (trace->summary_end_ns)
		luge_document_paragraph(
			document,
			"Summary   the starts, stops and muting of the first %s are kept as totals",
			luge_human_duration(trace->summary_end_ns).text);
	if (trace->has_call_filter) {
		char *call_filter = luge_call_filter_text(trace);

		luge_document_paragraph(document, "Filtered  %s", call_filter);
		free(call_filter);
	}
	if (trace->disabled_functions.count)
		luge_document_paragraph(
			document, "Partial   %s function%s: %s unpatched by the program, %s muted",
			luge_human_count(trace->disabled_functions.count).text,
			luge_plural(trace->disabled_functions.count),
			luge_human_count(
				luge_tracefile_count_disabled(trace, LUGE_DISABLED_UNPATCHED))
				.text,
			luge_human_count(luge_tracefile_count_disabled(trace, LUGE_DISABLED_MUTED))
				.text);
	if (trace->snapshots_written || trace->triggers_held_back)
		luge_document_paragraph(
			document,
			"Snapshots %u written by the agent; its limits held back %u trigger%s",
			trace->snapshots_written, trace->triggers_held_back,
			luge_plural(trace->triggers_held_back));
}

static void add_clock(struct luge_document *document, const struct luge_tracefile *trace)
{
	const struct luge_sampling *sampling = &trace->sampling;

	luge_document_paragraph(document, "Clock     %s, at %.3f GHz", luge_info_clock_name(trace),
				1 / trace->ns_per_tick);
	if (trace->sample_period_ns)
		luge_document_append(
			document, "; %s sample%s, and %s gap%s of %s in all",
			luge_human_count(sampling->sample_count).text,
			luge_plural(sampling->sample_count),
			luge_human_count(sampling->gap_count).text,
			luge_plural(sampling->gap_count),
			luge_human_duration(luge_tracefile_span_ns(trace, sampling->gap_ticks))
				.text);
}

static void add_identity(struct luge_document *document, const struct luge_tracefile *trace)
{
	if (trace->is_summed)
		luge_document_heading(document, LUGE_STYLE_BOLD,
				      "Processes %s, summed%s; the first is described here",
				      luge_human_count(trace->process_count).text,
				      trace->is_live ? ", and some still run" : "");
	else
		luge_document_heading(document, LUGE_STYLE_BOLD, "Process   %u, child of %u",
				      trace->process.pid, trace->process.parent_pid);
}

static void add_table(struct luge_document *document, struct luge_table table)
{
	luge_document_gap(document);
	luge_document_table(document, NULL, table, LUGE_IN_TEXT);
}

static void add_cut(struct luge_document *document, const struct luge_tracefile *trace)
{
	if (!luge_tracefile_is_cut(trace))
		return;
	luge_document_paragraph(
		document, "Cut       from %s to %s%s", luge_human_duration(trace->cut.from_ns).text,
		luge_human_duration(LUGE_MIN(luge_tracefile_to_ns(trace), trace->duration_ns)).text,
		trace->cut.is_redacted ? ", and redacted" : "");
}

void luge_info_add_text(struct luge_session *session, const struct luge_tracefile *trace,
			struct luge_document *document)
{
	add_identity(document, trace);
	add_words(document, "Command", trace->arguments.items, trace->arguments.count);
	luge_document_paragraph(document, "Host      %s %s", trace->host, trace->machine);
	add_life(document, &session->recording, trace);
	add_cut(document, trace);
	add_words(document, "Settings", trace->settings.items, trace->settings.count);
	luge_document_paragraph(document, "Trace     %s", luge_tracefile_name(trace));
	luge_document_paragraph(document, "Size      %s, in format %u.%u",
				luge_human_size(trace->file_bytes).text, trace->major,
				trace->minor);
	if (trace->process.mode != LUGE_MODE_COUNT) {
		add_clock(document, trace);
		luge_document_paragraph(document, "Waits     %s",
					trace->has_waits ? "recorded" : "not recorded");
	}
	luge_document_paragraph(document, "Events    %s recorded, %s lost",
				luge_human_count(trace->event_count).text,
				luge_human_count(trace->lost_events).text);
	add_mode(document, trace);
	if (trace->snapshot.trigger)
		add_snapshot(document, &session->recording, trace);
	for (size_t i = 0; i < trace->warnings.count; i++)
		luge_document_paragraph(document, "Note      %s", trace->warnings.items[i]);
	if (luge_tracefile_level(trace) == LUGE_DATA_CALLS)
		add_table(document, luge_info_list_threads(session, trace));
	add_table(document, luge_info_list_modules(trace));
	if (trace->disabled_functions.count)
		add_table(document, luge_info_list_partial(&session->recording, trace,
							   PARTIAL_FUNCTIONS_SHOWN));
	if (trace->disabled_functions.count > PARTIAL_FUNCTIONS_SHOWN)
		luge_document_paragraph(document, "There are more; --format json lists them all.");
}
