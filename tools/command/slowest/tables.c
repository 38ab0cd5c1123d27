/* The slowest calls and their causes as rows, and so as JSON and CSV. */
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/slowest/result.h"
#include "command/trigger.h"
#include "lib/recording/recording.h"

enum {
	INDENT_MAX_DEPTH = 16
};

static const struct luge_table_column call_columns[] = {
	{"rank", NULL, LUGE_CELL_NUMBER},          {"name", NULL, LUGE_CELL_TEXT},
	{"module", NULL, LUGE_CELL_TEXT},          {"host", NULL, LUGE_CELL_TEXT},
	{"pid", NULL, LUGE_CELL_NUMBER},           {"tid", NULL, LUGE_CELL_NUMBER},
	{"thread", NULL, LUGE_CELL_TEXT},          {"start_ns", NULL, LUGE_CELL_NUMBER},
	{"start_unix_ns", NULL, LUGE_CELL_NUMBER}, {"end", NULL, LUGE_CELL_TEXT},
	{"duration_ns", NULL, LUGE_CELL_NUMBER},   {"typical_ns", NULL, LUGE_CELL_NUMBER},
	{"excess_ns", NULL, LUGE_CELL_NUMBER},
};

/*
 * Only percentages can be fractions in a table, so text has a column of its own for the typical
 * number of calls.
 */
static const struct luge_table_column cause_columns[] = {
	{"kind", NULL, LUGE_CELL_TEXT},          {"depth", NULL, LUGE_CELL_NUMBER},
	{"cause", NULL, LUGE_CELL_TEXT},         {"cause_module", NULL, LUGE_CELL_TEXT},
	{NULL, "Cause", LUGE_CELL_NAME},         {"excess_percent", "Of excess", LUGE_CELL_PERCENT},
	{"time_ns", "Time", LUGE_CELL_DURATION}, {"typical_time_ns", "Typical", LUGE_CELL_DURATION},
	{"calls", "Calls", LUGE_CELL_COUNT},     {"typical_calls", NULL, LUGE_CELL_PERCENT},
	{NULL, "Typical", LUGE_CELL_TEXT},
};

/* Of a call. In CSV they follow the cause. */
static const struct luge_table_column timing_columns[] = {
	{"timing", NULL, LUGE_CELL_TEXT},        {"uncertainty_ns", NULL, LUGE_CELL_NUMBER},
	{"sampling_gap", NULL, LUGE_CELL_TEXT},  {"cpu_ns", NULL, LUGE_CELL_NUMBER},
	{"runnable_ns", NULL, LUGE_CELL_NUMBER}, {"blocked_ns", NULL, LUGE_CELL_NUMBER},
	{"lower_bound", NULL, LUGE_CELL_FLAG},   {"followed_ns", NULL, LUGE_CELL_NUMBER},
};

static luge_causes causes_of(const struct luge_slowest_result *result,
			     const struct luge_slow_call *slow)
{
	luge_causes causes =
		luge_explain_excess(&slow->breakdown->tree, luge_slow_call_baseline(slow));

	luge_slowest_result_keep_resolved(result, slow, &causes);
	return causes;
}

static void add_timing(struct luge_table *table, const struct luge_slowest_result *result,
		       const struct luge_slow_call *slow)
{
	static const char *const doubts[] = {
		[LUGE_MAYBE_A_GAP] = "possible", [LUGE_AT_A_GAP] = "certain"};
	uint64_t uncertainty_ns = luge_slowest_result_uncertainty_ns(result, slow);
	struct luge_wait wait = luge_stalls_wait(&slow->breakdown->stalls);
	bool is_split = slow->trace->has_waits && !luge_slow_call_is_partly_covered(slow);

	luge_table_text(table, luge_timing_name(uncertainty_ns));
	luge_table_number(table, uncertainty_ns);
	luge_table_text(
		table,
		doubts[luge_call_gap_doubt(&slow->call, &result->session.recording, slow->trace)]);
	luge_table_number_if(table, is_split && !luge_slow_call_can_be_parked(slow),
			     luge_breakdown_running_ns(slow->breakdown));
	luge_table_number_if(table, is_split, wait.runnable_ns);
	luge_table_number_if(table, is_split, wait.blocked_ns);
	luge_table_number(table, slow->call.end == LUGE_END_TAIL_OUT);
	luge_table_number_if(table, slow->sequel_ns, slow->sequel_ns);
}

static void add_call(struct luge_table *table, const struct luge_slowest_result *result,
		     const struct luge_slow_call *slow)
{
	luge_table_number(table, (uint64_t)(slow - result->slowest.calls.items) + 1);
	luge_table_text(table, luge_slowest_result_function(result, slow->call.function)->name);
	luge_table_text(table, luge_slowest_result_function(result, slow->call.function)->module);
	luge_table_text(table, slow->trace->host);
	luge_table_number(table, slow->trace->process.pid);
	luge_table_number(table, slow->call.thread->tid);
	luge_table_text(table, slow->call.thread->name);
	luge_table_number(table, luge_slow_call_start_ns(slow));
	luge_table_number(table,
			  result->session.recording.start_unix_ns + luge_slow_call_start_ns(slow));
	luge_table_text(table, luge_end_name(slow->call.end));
	luge_table_number(table, slow->call.duration_ns);
	luge_table_number_if(
		table,
		slow->typical->calls &&
			luge_slowest_result_resolves(result, slow, slow->typical->duration_ns),
		slow->typical->duration_ns);
	luge_table_number_if(
		table, luge_slowest_result_resolves(result, slow, luge_slow_call_excess_ns(slow)),
		luge_slow_call_excess_ns(slow));
}

static void add_cause(struct luge_table *table, const struct luge_slowest_result *result,
		      const struct luge_slow_call *slow, const struct luge_cause *cause)
{
	static const struct {
		const char *name;
		const char *prefix;
	} kinds[] = {
		[LUGE_CAUSE_CALLEE] = {"callee", ""},
		[LUGE_CAUSE_SELF] = {"self", "self time of "},
		[LUGE_CAUSE_OTHERS] = {"others", "smaller callees of "},
	};
	const struct luge_named_function *function =
		luge_slowest_result_function(result, cause->function);
	bool has_typical = luge_slow_call_baseline(slow)->calls;
	char *absorbed = luge_muted_callees_tag(&result->session.recording, cause->function);

	luge_table_text(table, kinds[cause->kind].name);
	luge_table_number(table, cause->depth);
	luge_table_text(table, function->name);
	luge_table_text(table, function->module);
	luge_table_printf(table, "%s%s%s%s", kinds[cause->kind].prefix,
			  luge_function_label(function),
			  function->is_partial ? LUGE_PARTIAL_TAG : "", absorbed);
	free(absorbed);
	luge_table_indent(table, 2 * (size_t)LUGE_MIN(cause->depth, INDENT_MAX_DEPTH));
	luge_table_percent(table, cause->percent);
	luge_table_number(table, cause->time_ns);
	luge_table_number_if(table,
			     has_typical && luge_slowest_result_resolves(
						    result, slow, slow->typical->duration_ns),
			     (uint64_t)cause->typical_ns);
	luge_table_number(table, cause->calls);
	if (has_typical) {
		luge_table_percent(table, cause->typical_calls);
		luge_table_printf(table, "%7.1f", cause->typical_calls);
	} else {
		luge_table_absent(table);
		luge_table_printf(table, "%7s", "-");
	}
}

struct luge_table luge_slowest_result_list_causes(const struct luge_slowest_result *result,
						  const struct luge_slow_call *slow)
{
	struct luge_table table = LUGE_TABLE_OF(cause_columns);
	luge_causes causes = causes_of(result, slow);

	for (size_t i = 0; i < causes.count; i++)
		add_cause(&table, result, slow, &causes.items[i]);
	free(causes.items);
	return table;
}

static void add_value(struct luge_document *document, const char *key,
		      const struct luge_value *value)
{
	luge_document_object(document, key);
	luge_document_text(document, "name", value->name);
	luge_document_text(document, "type", value->type);
	luge_document_text(document, "value", value->text);
	luge_document_end(document);
}

static void add_values(struct luge_document *document, const struct luge_values *values)
{
	luge_document_array(document, "arguments");
	for (size_t i = 0; i < values->arguments.count; i++)
		add_value(document, NULL, &values->arguments.items[i]);
	luge_document_end(document);
	if (values->has_result)
		add_value(document, "result", &values->result);
	else
		luge_document_text(document, "result", NULL);
	luge_document_texts(document, "backtrace", (const char *const *)values->callers.items,
			    values->callers.count);
}

void luge_slowest_result_add_path(const struct luge_slowest_result *result,
				  struct luge_document *document, const char *key,
				  const luge_call_path *path)
{
	luge_document_array(document, key);
	for (size_t i = 0; i < path->count; i++)
		luge_document_text(document, NULL,
				   luge_slowest_result_function(result, path->items[i])->name);
	luge_document_end(document);
}

static void add_object(void *context, size_t index, struct luge_document *document)
{
	struct luge_slowest_result *result = context;
	const struct luge_slow_call *slow = &result->slowest.calls.items[index];
	struct luge_values values = luge_slowest_result_values(result, slow);
	struct luge_source source =
		luge_function_source(&result->session.recording, slow->call.function);
	struct luge_table call = LUGE_TABLE_OF(call_columns);
	struct luge_table timing = LUGE_TABLE_OF(timing_columns);

	add_call(&call, result, slow);
	add_timing(&timing, result, slow);
	luge_document_object(document, NULL);
	luge_document_fields(document, call);
	luge_document_fields(document, timing);
	luge_document_text(
		document, "label",
		luge_function_label(luge_slowest_result_function(result, slow->call.function)));
	luge_document_text(document, "file", source.file);
	luge_document_number_if(document, "line", source.file, source.line);
	if (slow->trigger) {
		luge_document_object(document, "snapshot");
		luge_document_text(document, "file", slow->trigger->snapshot->path);
		luge_trigger_add_fields(slow->trigger->snapshot, luge_slow_call_covered_ns(slow),
					document);
		luge_document_end(document);
	} else {
		luge_document_text(document, "snapshot", NULL);
	}
	luge_slowest_result_add_path(result, document, "callers", &slow->breakdown->callers);
	luge_document_flag(document, "muted",
			   luge_slowest_result_function(result, slow->call.function)->is_partial);
	add_values(document, &values);
	luge_values_release(&values);
	luge_slowest_result_add_note_fields(result, slow, document);
	luge_slowest_result_add_reason_fields(result, slow, document);
	luge_document_table(document, "causes", luge_slowest_result_list_causes(result, slow),
			    LUGE_IN_JSON);
	luge_document_end(document);
}

/* A row for each cause, after the columns of its call. A call with no cause still has a row. */
static bool next_call_rows(void *context, size_t *cursor, struct luge_table *table)
{
	const struct luge_slowest_result *result = context;
	const struct luge_slow_call *slow;
	luge_causes causes;

	if (*cursor == result->slowest.calls.count)
		return false;
	slow = &result->slowest.calls.items[(*cursor)++];
	causes = causes_of(result, slow);
	for (size_t c = 0; c < LUGE_MAX(causes.count, 1); c++) {
		add_call(table, result, slow);
		if (causes.count)
			add_cause(table, result, slow, &causes.items[c]);
		for (size_t i = 0; !causes.count && i < LUGE_COUNT_OF(cause_columns); i++)
			luge_table_absent(table);
		add_timing(table, result, slow);
	}
	free(causes.items);
	return true;
}

static void add_csv_table(struct luge_slowest_result *result, struct luge_document *document)
{
	size_t count = LUGE_COUNT_OF(call_columns) + LUGE_COUNT_OF(cause_columns) +
		       LUGE_COUNT_OF(timing_columns);
	struct luge_table_column *columns = luge_xcalloc(count, sizeof(*columns));
	struct luge_table table = {.columns = columns,
				   .column_count = count,
				   .next_rows = next_call_rows,
				   .context = result};

	memcpy(columns, call_columns, sizeof(call_columns));
	memcpy(columns + LUGE_COUNT_OF(call_columns), cause_columns, sizeof(cause_columns));
	memcpy(columns + count - LUGE_COUNT_OF(timing_columns), timing_columns,
	       sizeof(timing_columns));
	luge_document_own(document, columns, free);
	luge_document_table(document, NULL, table, LUGE_IN_CSV);
}

void luge_slowest_result_add_data(struct luge_slowest_result *result,
				  struct luge_document *document)
{
	const struct luge_slowest *slowest = &result->slowest;
	char *replay = luge_slowest_result_replay_hint(result);

	luge_session_add_fields(&result->session, document);
	luge_document_number(document, "whole_calls", slowest->ranking.whole_calls);
	luge_document_number(document, "nested_calls", slowest->ranking.nested_calls);
	luge_document_number(document, "partial_calls", slowest->ranking.partial_calls);
	luge_document_number(document, "longest_partial_ns", slowest->ranking.longest_partial_ns);
	luge_document_number(document, "lower_bound_calls", slowest->ranking.lower_bound_calls);
	luge_document_number_if(document, "longest_followed_ns", slowest->ranking.longest_sequel.ns,
				slowest->ranking.longest_sequel.ns);
	luge_document_number(document, "unresolved_calls", result->unresolved_count);
	luge_missed_add_fields(&result->missed, document);
	luge_document_text(document, "replay", replay);
	luge_document_array(document, "slowest");
	luge_document_sections(document, slowest->calls.count, add_object, result, LUGE_IN_JSON);
	luge_document_end(document);
	add_csv_table(result, document);
	free(replay);
}
