/* A process and its parts as rows, and so as JSON and CSV. */
#include "command/info/process.h"
#include "command/sampling.h"
#include "command/trigger.h"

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
	{"clock_jumps", NULL, LUGE_CELL_NUMBER},
	{"threads_without_ring", NULL, LUGE_CELL_NUMBER},
	{"small_rings", NULL, LUGE_CELL_NUMBER},
	{"timing", NULL, LUGE_CELL_TEXT},
	{"waits", NULL, LUGE_CELL_FLAG},
};

static const char *ending_name(const struct luge_recording *recording,
			       const struct luge_tracefile *trace)
{
	if (trace->is_summed)
		return trace->is_live ? "running" : NULL;
	if (trace->ending == LUGE_ENDING_SNAPSHOT)
		return "snapshot";
	if (trace->ending == LUGE_ENDING_DETACH)
		return "detach";
	if (trace->ending)
		return trace->ending == LUGE_ENDING_EXIT ? "exit" : "signal";
	if (trace->is_live)
		return "running";
	return !trace->log_path && luge_info_was_replaced(recording, trace) ? "exec" : "unknown";
}

struct luge_table luge_info_list_threads(const struct luge_session *session,
					 const struct luge_tracefile *trace)
{
	struct luge_table table = LUGE_TABLE_OF(thread_columns);

	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_tracefile_thread *thread = &trace->threads.items[i];

		if (!luge_selection_has_thread(&session->selection, thread))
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

struct luge_table luge_info_list_modules(const struct luge_tracefile *trace)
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

struct luge_table luge_info_list_partial(struct luge_recording *recording,
					 const struct luge_tracefile *trace, size_t limit)
{
	struct luge_table table = LUGE_TABLE_OF(partial_columns);

	for (size_t i = 0; i < LUGE_MIN(trace->disabled_functions.count, limit); i++) {
		uint32_t id = trace->disabled_functions.items[i];
		const struct luge_tracefile_function *function = luge_tracefile_function(trace, id);
		uint32_t index = luge_function_index(recording, trace, id);

		luge_table_text(&table, recording->functions.items[index].name);
		luge_table_text(&table, recording->functions.items[index].module);
		luge_table_number(&table, !!(function->disabled_by & LUGE_DISABLED_UNPATCHED));
		luge_table_number(&table, !!(function->disabled_by & LUGE_DISABLED_MUTED));
		luge_table_number_if(&table, luge_info_has_duration(trace),
				     function->first_disabled_ns);
		luge_table_number_if(&table, luge_info_has_duration(trace),
				     function->times_disabled);
		luge_table_number_if(&table, luge_info_has_duration(trace), function->disabled_ns);
	}
	return table;
}

static void add_process(struct luge_table *table, const struct luge_recording *recording,
			const struct luge_tracefile *trace)
{
	luge_table_text(table, luge_tracefile_name(trace));
	luge_table_text(table, trace->host);
	luge_table_number_if(table, !trace->is_summed, trace->process.pid);
	luge_table_number_if(table, !trace->is_summed, trace->process.parent_pid);
	luge_table_text(table, trace->executable);
	luge_table_text(table, trace->machine);
	luge_table_text(table, luge_info_clock_name(trace));
	luge_table_number(table, trace->process.start_unix_ns);
	luge_table_number_if(table, luge_info_has_duration(trace), trace->duration_ns);
	luge_table_text(table, ending_name(recording, trace));
	luge_table_number_if(
		table, trace->ending == LUGE_ENDING_EXIT || trace->ending == LUGE_ENDING_SIGNAL,
		trace->status);
	luge_table_number(table, trace->event_count);
	luge_table_number(table, trace->lost_events);
	luge_table_number(table, trace->file_bytes);
	luge_table_text(table, luge_tracefile_mode_name(trace));
	luge_table_number(table, trace->overwritten_events);
	luge_table_number(table, trace->off_count);
	luge_table_number(table, trace->off_ns);
	luge_table_number(table, trace->snapshots_written);
	luge_table_number(table, trace->triggers_held_back);
	luge_table_number_if(table, trace->is_summed, trace->process_count);
	luge_table_number_if(table, trace->process.mode == LUGE_MODE_PROFILE,
			     luge_info_count_paths(&trace->profile));
	luge_table_number(table, trace->has_call_filter);
	luge_table_number(table, luge_tracefile_count_disabled(trace, LUGE_DISABLED_UNPATCHED));
	luge_table_number(table, luge_tracefile_count_disabled(trace, LUGE_DISABLED_MUTED));
	luge_table_number_if(table, trace->event_ps, trace->event_ps);
	luge_table_number(table, trace->timebase.jumps.count);
	luge_table_number(table, trace->shortages.threads_without_ring);
	luge_table_number(table, trace->shortages.small_rings);
	luge_table_text(table, trace->process.mode == LUGE_MODE_COUNT
				       ? NULL
				       : luge_timing_name(trace->sample_period_ns));
	luge_table_number(table, trace->has_waits && trace->process.mode != LUGE_MODE_COUNT);
}

static bool next_process(void *context, size_t *cursor, struct luge_table *table)
{
	const struct luge_session *session = context;
	const struct luge_tracefile *trace;

	if (*cursor == session->recording.traces.count)
		return false;
	trace = &session->recording.traces.items[(*cursor)++];
	if (luge_selection_has_process(&session->selection, trace))
		add_process(table, &session->recording, trace);
	return true;
}

struct luge_table luge_info_list_processes(struct luge_session *session)
{
	struct luge_table table = LUGE_TABLE_OF(process_columns);

	table.next_rows = next_process;
	table.context = session;
	return table;
}

static const char *cause_name(const struct luge_tracefile *trace)
{
	if (luge_tracefile_has_trigger(trace))
		return "trigger";
	return trace->snapshot.record.cause == LUGE_SNAPSHOT_BY_PROGRAM ? "program" : "command";
}

static void add_snapshot(struct luge_recording *recording, const struct luge_tracefile *trace,
			 struct luge_document *document)
{
	if (!trace->snapshot.trigger) {
		luge_document_text(document, "snapshot", NULL);
		return;
	}
	luge_document_object(document, "snapshot");
	luge_document_text(document, "cause", cause_name(trace));
	luge_document_number(document, "number", trace->snapshot.record.number);
	if (luge_tracefile_has_trigger(trace)) {
		luge_document_text(document, "function",
				   luge_info_trigger_function(recording, trace));
		luge_trigger_add_fields(trace, trace->snapshot.covered_ns, document);
	}
	luge_document_end(document);
}

void luge_info_add_object(struct luge_session *session, const struct luge_tracefile *trace,
			  struct luge_document *document)
{
	struct luge_table process = LUGE_TABLE_OF(process_columns);

	add_process(&process, &session->recording, trace);
	luge_document_object(document, NULL);
	luge_document_fields(document, process);
	add_snapshot(&session->recording, trace, document);
	if (luge_tracefile_is_cut(trace)) {
		luge_document_object(document, "cut");
		luge_document_number(document, "from_ns", trace->cut.from_ns);
		luge_document_number_if(document, "to_ns", trace->cut.to_ns, trace->cut.to_ns);
		luge_document_flag(document, "redacted", trace->cut.is_redacted);
		luge_document_end(document);
	}
	luge_document_texts(document, "command", trace->arguments.items, trace->arguments.count);
	luge_document_texts(document, "settings", trace->settings.items, trace->settings.count);
	luge_document_texts(document, "warnings", (const char *const *)trace->warnings.items,
			    trace->warnings.count);
	luge_document_table(document, "threads", luge_info_list_threads(session, trace),
			    LUGE_IN_JSON);
	luge_document_table(document, "modules", luge_info_list_modules(trace), LUGE_IN_JSON);
	luge_document_table(document, "partial",
			    luge_info_list_partial(&session->recording, trace, SIZE_MAX),
			    LUGE_IN_JSON);
	luge_document_end(document);
}
