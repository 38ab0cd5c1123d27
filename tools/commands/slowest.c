#include <stdio.h>
#include <stdlib.h>

#include "analysis/slowest.h"
#include "cli/caveats.h"
#include "cli/replay_hint.h"
#include "cli/target.h"
#include "reader/sources.h"
#include "report/trigger.h"
#include "ui/escape.h"
#include "ui/human.h"
#include "ui/terminal.h"

enum {
	DEFAULT_LIMIT = 5,
	CALLERS_SHOWN = 6,
	LABEL_COLUMNS = 8,
	INDENT_MAX_DEPTH = 16,
};

struct inquiry {
	struct luge_reading reading;
	struct luge_operands traces;
	struct luge_target target;
	struct luge_slowest slowest;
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

/* The percent type is the table's only one for a fraction, so text has its own typical calls. */
static const struct luge_table_column cause_columns[] = {
	{"kind", NULL, LUGE_CELL_TEXT},          {"depth", NULL, LUGE_CELL_NUMBER},
	{"cause", NULL, LUGE_CELL_TEXT},         {"cause_module", NULL, LUGE_CELL_TEXT},
	{NULL, "Cause", LUGE_CELL_NAME},         {"excess_percent", "Of excess", LUGE_CELL_PERCENT},
	{"time_ns", "Time", LUGE_CELL_DURATION}, {"typical_time_ns", "Typical", LUGE_CELL_DURATION},
	{"calls", "Calls", LUGE_CELL_COUNT},     {"typical_calls", NULL, LUGE_CELL_PERCENT},
	{NULL, "Typical", LUGE_CELL_TEXT},
};

static const struct luge_named_function *function_at(const struct inquiry *inquiry, uint32_t index)
{
	return &inquiry->reading.recording.functions.items[index];
}

static const struct luge_typical *typical_of(const struct inquiry *inquiry,
					     const struct luge_slow_call *slow)
{
	return &inquiry->slowest.candidates.items[slow->call.function].typical;
}

static uint64_t excess_of(const struct inquiry *inquiry, const struct luge_slow_call *slow)
{
	return slow->call.duration_ns -
	       LUGE_MIN(slow->call.duration_ns, typical_of(inquiry, slow)->duration_ns);
}

/* A triggering call can have begun before the oldest slot that its ring kept. */
static bool is_partly_covered(const struct luge_slow_call *slow)
{
	return slow->trigger && !luge_call_is_whole(&slow->call);
}

static uint64_t start_of(const struct luge_slow_call *slow)
{
	return is_partly_covered(slow) ? slow->trigger->entry_ns : slow->call.start_ns;
}

static uint64_t covered_ns_of(const struct luge_slow_call *slow)
{
	uint64_t call_ns = slow->trigger->snapshot->snapshot.call_ns;

	return luge_call_is_whole(&slow->call)
		       ? call_ns
		       : LUGE_MIN(call_ns, slow->call.end_ns - slow->call.start_ns);
}

/* A part of a call cannot be compared with the whole of a typical one. */
static const struct luge_typical *baseline_of(const struct inquiry *inquiry,
					      const struct luge_slow_call *slow)
{
	static const struct luge_typical none;

	return is_partly_covered(slow) ? &none : typical_of(inquiry, slow);
}

static luge_causes causes_of(const struct inquiry *inquiry, const struct luge_slow_call *slow)
{
	return luge_explain_excess(&inquiry->slowest.breakdowns, slow->root,
				   baseline_of(inquiry, slow));
}

/* Returns NULL if there is no call to show, and otherwise a string to free. */
static char *replay_command(const struct inquiry *inquiry)
{
	const struct luge_slow_call *slow = inquiry->slowest.calls.items;

	return inquiry->slowest.calls.count
		       ? luge_replay_hint(&inquiry->reading, inquiry->traces,
					  slow->trace->process.pid, slow->thread->tid, &slow->call)
		       : NULL;
}

static void add_call(struct luge_table *table, const struct inquiry *inquiry,
		     const struct luge_slow_call *slow)
{
	luge_table_number(table, (uint64_t)(slow - inquiry->slowest.calls.items) + 1);
	luge_table_text(table, function_at(inquiry, slow->call.function)->name);
	luge_table_text(table, function_at(inquiry, slow->call.function)->module);
	luge_table_text(table, slow->trace->host);
	luge_table_number(table, slow->trace->process.pid);
	luge_table_number(table, slow->thread->tid);
	luge_table_text(table, slow->thread->name);
	luge_table_number(table, start_of(slow));
	luge_table_number(table, inquiry->reading.recording.start_unix_ns + start_of(slow));
	luge_table_text(table, luge_end_name(slow->call.end));
	luge_table_number(table, slow->call.duration_ns);
	if (typical_of(inquiry, slow)->calls)
		luge_table_number(table, typical_of(inquiry, slow)->duration_ns);
	else
		luge_table_absent(table);
	luge_table_number(table, excess_of(inquiry, slow));
}

static void add_cause(struct luge_table *table, const struct inquiry *inquiry,
		      const struct luge_cause *cause, bool has_typical)
{
	static const struct {
		const char *name;
		const char *prefix;
	} kinds[] = {
		[LUGE_CAUSE_CALLEE] = {"callee", ""},
		[LUGE_CAUSE_SELF] = {"self", "self time of "},
		[LUGE_CAUSE_OTHERS] = {"others", "smaller callees of "},
	};
	const struct luge_named_function *function = function_at(inquiry, cause->function);
	char *label = luge_print("%s%s%s", kinds[cause->kind].prefix, function->name,
				 function->is_partial ? LUGE_PARTIAL_TAG : "");
	char *typical_calls = luge_print("%7.1f", cause->typical_calls);

	luge_table_text(table, kinds[cause->kind].name);
	luge_table_number(table, cause->depth);
	luge_table_text(table, function->name);
	luge_table_text(table, function->module);
	luge_table_indented(table, label, 2 * (size_t)LUGE_MIN(cause->depth, INDENT_MAX_DEPTH));
	luge_table_percent(table, cause->percent);
	luge_table_number(table, cause->time_ns);
	if (has_typical)
		luge_table_number(table, (uint64_t)cause->typical_ns);
	else
		luge_table_absent(table);
	luge_table_number(table, cause->calls);
	if (has_typical)
		luge_table_percent(table, cause->typical_calls);
	else
		luge_table_absent(table);
	luge_table_text(table, has_typical ? typical_calls : "      -");
	free(typical_calls);
	free(label);
}

static struct luge_table list_causes(const struct inquiry *inquiry,
				     const struct luge_slow_call *slow)
{
	struct luge_table table = LUGE_TABLE_OF(cause_columns);
	luge_causes causes = causes_of(inquiry, slow);

	for (size_t i = 0; i < causes.count; i++)
		add_cause(&table, inquiry, &causes.items[i], baseline_of(inquiry, slow)->calls);
	free(causes.items);
	return table;
}

static void print_json_value(struct luge_json *json, const char *key,
			     const struct luge_value *value)
{
	luge_json_open(json, key, '{');
	luge_json_text(json, "name", value->name);
	luge_json_text(json, "type", value->type);
	luge_json_text(json, "value", value->text);
	luge_json_close(json, '}');
}

static void print_json_values(struct luge_json *json, const struct luge_values *values)
{
	luge_json_open(json, "arguments", '[');
	for (size_t i = 0; i < values->arguments.count; i++)
		print_json_value(json, NULL, &values->arguments.items[i]);
	luge_json_close(json, ']');
	if (values->has_result)
		print_json_value(json, "result", &values->result);
	else
		luge_json_text(json, "result", NULL);
	luge_json_open(json, "backtrace", '[');
	for (size_t i = 0; i < values->callers.count; i++)
		luge_json_text(json, NULL, values->callers.items[i]);
	luge_json_close(json, ']');
}

static void print_json_call(struct inquiry *inquiry, const struct luge_slow_call *slow,
			    struct luge_json *json)
{
	struct luge_source source =
		luge_function_source(&inquiry->reading.recording, slow->call.function);
	struct luge_table call = LUGE_TABLE_OF(call_columns);
	struct luge_table causes = list_causes(inquiry, slow);

	add_call(&call, inquiry, slow);
	luge_json_open(json, NULL, '{');
	luge_table_print_json_row(&call, json, 0);
	luge_json_text(json, "file", source.file);
	if (source.file)
		luge_json_number(json, "line", source.line);
	else
		luge_json_text(json, "line", NULL);
	if (slow->trigger) {
		luge_json_open(json, "snapshot", '{');
		luge_json_text(json, "file", slow->trigger->snapshot->path);
		luge_trigger_print_json(slow->trigger->snapshot, covered_ns_of(slow), json);
		luge_json_close(json, '}');
	} else {
		luge_json_text(json, "snapshot", NULL);
	}
	luge_json_open(json, "callers", '[');
	for (size_t i = 0; i < slow->callers.count; i++)
		luge_json_text(json, NULL, function_at(inquiry, slow->callers.items[i])->name);
	luge_json_close(json, ']');
	luge_json_bool(json, "muted", function_at(inquiry, slow->call.function)->is_partial);
	print_json_values(json, &slow->values);
	luge_table_print_json(&causes, json, "causes");
	luge_json_close(json, '}');
	luge_table_release(&call);
	luge_table_release(&causes);
}

static void print_json(struct inquiry *inquiry)
{
	const struct luge_slowest *slowest = &inquiry->slowest;
	char *replay = replay_command(inquiry);
	struct luge_json json;

	luge_reading_open_json(&inquiry->reading, &json);
	luge_json_number(&json, "whole_calls", slowest->whole_calls);
	luge_json_number(&json, "nested_calls", slowest->nested_calls);
	luge_json_number(&json, "partial_calls", slowest->partial_calls);
	luge_json_number(&json, "longest_partial_ns", slowest->longest_partial_ns);
	luge_json_text(&json, "replay", replay);
	luge_json_open(&json, "slowest", '[');
	for (size_t i = 0; i < slowest->calls.count; i++)
		print_json_call(inquiry, &slowest->calls.items[i], &json);
	luge_json_close(&json, ']');
	luge_json_close(&json, '}');
	free(replay);
}

/* A row for each cause, after the columns of its call. A call with no cause still has a row. */
static void print_csv(const struct inquiry *inquiry)
{
	struct luge_table_column
		columns[LUGE_COUNT_OF(call_columns) + LUGE_COUNT_OF(cause_columns)];
	struct luge_table table = LUGE_TABLE_OF(columns);

	for (size_t c = 0; c < LUGE_COUNT_OF(call_columns); c++)
		columns[c] = call_columns[c];
	for (size_t c = 0; c < LUGE_COUNT_OF(cause_columns); c++)
		columns[LUGE_COUNT_OF(call_columns) + c] = cause_columns[c];
	for (size_t i = 0; i < inquiry->slowest.calls.count; i++) {
		const struct luge_slow_call *slow = &inquiry->slowest.calls.items[i];
		luge_causes causes = causes_of(inquiry, slow);

		for (size_t c = 0; c < causes.count; c++) {
			add_call(&table, inquiry, slow);
			add_cause(&table, inquiry, &causes.items[c],
				  baseline_of(inquiry, slow)->calls);
		}
		if (!causes.count)
			add_call(&table, inquiry, slow);
		while (table.cells.count % table.column_count)
			luge_table_absent(&table);
		free(causes.items);
	}
	luge_table_print_csv(&table);
	luge_table_release(&table);
}

/* It is shortened to one of so many equal shares of a line. */
static void print_name(const struct inquiry *inquiry, uint32_t function, size_t shares)
{
	size_t columns = luge_terminal_columns();
	char *name = luge_fit_name(function_at(inquiry, function)->name,
				   (columns - LUGE_MIN(columns, LABEL_COLUMNS)) / shares);

	fputs(name, stdout);
	free(name);
}

static void print_label(const char *label)
{
	printf("\n%-*s", LABEL_COLUMNS, label);
}

static void print_heading(const struct inquiry *inquiry, const struct luge_slow_call *slow)
{
	const struct luge_typical *typical = typical_of(inquiry, slow);

	printf("\n%s#%-*zu", luge_style(LUGE_STYLE_BOLD), LABEL_COLUMNS - 1,
	       (size_t)(slow - inquiry->slowest.calls.items) + 1);
	print_name(inquiry, slow->call.function, 1);
	if (function_at(inquiry, slow->call.function)->is_partial)
		fputs(LUGE_PARTIAL_TAG, stdout);
	fputs(luge_style(LUGE_STYLE_PLAIN), stdout);
	print_label("Took");
	printf("%s%s%s", luge_style(LUGE_STYLE_YELLOW),
	       luge_human_duration(slow->call.duration_ns).text, luge_style(LUGE_STYLE_PLAIN));
	if (!typical->calls && is_partly_covered(slow))
		fputs("; there is no typical call to compare it with", stdout);
	else if (!typical->calls)
		fputs("; it is the only call, so all its time counts as excess", stdout);
	else if (!excess_of(inquiry, slow))
		printf(", no more than a typical call (%s)",
		       luge_human_duration(typical->duration_ns).text);
	else
		printf(", which is %s more than a typical call (%s)",
		       luge_human_duration(excess_of(inquiry, slow)).text,
		       luge_human_duration(typical->duration_ns).text);
}

/* Frees the text. */
static void print_if_any(const char *label, char *text)
{
	if (*text) {
		print_label(label);
		fputs(text, stdout);
	}
	free(text);
}

static void print_values(const struct luge_values *values)
{
	print_if_any("With", luge_values_arguments_text(values));
	print_if_any("Result", luge_values_result_text(values));
	for (size_t i = 0; i < values->callers.count; i++)
		print_if_any(i ? "" : "From", luge_visible(values->callers.items[i]));
}

static void print_trigger(const struct luge_slow_call *slow)
{
	const struct luge_trace *snapshot = slow->trigger->snapshot;

	print_label("Trigger");
	luge_put_visible(stdout, snapshot->snapshot.trigger);
	fputs(", in ", stdout);
	luge_put_visible(stdout, snapshot->path);
	print_label("Covers");
	luge_trigger_print_coverage(snapshot, covered_ns_of(slow));
	if (is_partly_covered(slow)) {
		print_label("");
		fputs("The causes below are shares of the part that is covered.", stdout);
	}
}

static void print_when(const struct inquiry *inquiry, const struct luge_slow_call *slow)
{
	uint64_t unix_ns = inquiry->reading.recording.start_unix_ns + start_of(slow);
	char *start = luge_exact_time(start_of(slow));

	print_label("When");
	printf("%s into the recording, at %s.%06u UTC", start, luge_human_date(unix_ns).text,
	       (unsigned)(unix_ns % LUGE_NS_PER_SECOND / 1000));
	free(start);
}

static void print_where(struct inquiry *inquiry, const struct luge_slow_call *slow)
{
	struct luge_source source =
		luge_function_source(&inquiry->reading.recording, slow->call.function);
	size_t shown = LUGE_MIN(slow->callers.count, CALLERS_SHOWN);
	char *where = luge_print("thread %u \"%s\" of process %u (%s) on %s", slow->thread->tid,
				 slow->thread->name, slow->trace->process.pid,
				 luge_base_name(slow->trace->executable), slow->trace->host);

	print_label("Where");
	luge_put_visible(stdout, where);
	free(where);
	if (shown)
		print_label("Under");
	if (shown < slow->callers.count)
		printf("(%zu more) > ", slow->callers.count - shown);
	for (size_t left = shown; left; left--) {
		print_name(inquiry, slow->callers.items[slow->callers.count - left],
			   LUGE_MIN(shown, 2));
		fputs(left > 1 ? " > " : "", stdout);
	}
	if (source.file) {
		print_label("Source");
		luge_put_visible(stdout, source.file);
		printf(":%u", source.line);
	}
	putchar('\n');
}

static void print_counts(const struct inquiry *inquiry)
{
	const struct luge_slowest *slowest = &inquiry->slowest;

	if (slowest->calls.count)
		printf("The slowest %zu of %s whole call%s of ", slowest->calls.count,
		       luge_human_count(slowest->whole_calls).text,
		       luge_plural(slowest->whole_calls));
	else
		fputs("There is no whole call of ", stdout);
	luge_put_visible(stdout, inquiry->target.pattern);
	puts(".");
	if (slowest->nested_calls)
		printf("They include %s nested call%s.\n",
		       luge_human_count(slowest->nested_calls).text,
		       luge_plural(slowest->nested_calls));
	if (slowest->partial_calls)
		printf("Left out: %s open or cut call%s, seen for up to %s; "
		       "luge replay shows where.\n",
		       luge_human_count(slowest->partial_calls).text,
		       luge_plural(slowest->partial_calls),
		       luge_human_duration(slowest->longest_partial_ns).text);
}

static void print_text(struct inquiry *inquiry)
{
	char *replay = replay_command(inquiry);

	print_counts(inquiry);
	for (size_t i = 0; i < inquiry->slowest.calls.count; i++) {
		const struct luge_slow_call *slow = &inquiry->slowest.calls.items[i];
		struct luge_table causes = list_causes(inquiry, slow);

		print_heading(inquiry, slow);
		print_values(&slow->values);
		if (slow->trigger)
			print_trigger(slow);
		print_when(inquiry, slow);
		print_where(inquiry, slow);
		if (causes.cells.count) {
			putchar('\n');
			luge_table_print_text(&causes);
		}
		luge_table_release(&causes);
	}
	if (replay)
		printf("\nA typical call is the mean of those within %d%% of the median.\n"
		       "Self time includes waiting and untraced callees.\n"
		       "The times leave out %s that the agent paused threads for.\n"
		       "To see the slowest call:\n  %s\n",
		       LUGE_TYPICAL_PERCENT,
		       luge_human_duration(inquiry->reading.totals.paused_ns).text, replay);
	free(replay);
}

static bool is_target(void *target, uint32_t function)
{
	return luge_target_matches(target, function);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT;
	uint64_t limit = DEFAULT_LIMIT;
	const struct luge_flag flags[] = {
		{"limit", 'n', "N", "show this many calls (default: 5)", luge_flag_count, &limit},
		LUGE_FORMAT_FLAG(&format),
		{0},
	};
	struct inquiry inquiry;
	struct luge_operands operands =
		luge_reading_parse(&inquiry.reading, command, argc, argv, flags);

	if (!operands.count)
		luge_misuse(command, "name a function; luge report lists them");
	inquiry.traces = (struct luge_operands){operands.items + 1, operands.count - 1};
	luge_target_init(&inquiry.target, &inquiry.reading.recording, operands.items[0]);
	luge_reading_load(&inquiry.reading, inquiry.traces);
	luge_reading_require(&inquiry.reading, LUGE_DETAIL_CALLS, "luge slowest");
	luge_slowest_init(&inquiry.slowest, &inquiry.reading.recording, limit, is_target,
			  &inquiry.target);
	for (struct luge_visitor *visitor; (visitor = luge_slowest_next_walk(&inquiry.slowest));)
		luge_reading_walk(&inquiry.reading, visitor);
	luge_target_require(&inquiry.target);
	inquiry.reading.prints_text = format == LUGE_FORMAT_TEXT;
	if (format == LUGE_FORMAT_JSON)
		print_json(&inquiry);
	else if (format == LUGE_FORMAT_CSV)
		print_csv(&inquiry);
	else
		print_text(&inquiry);
	luge_slowest_release(&inquiry.slowest);
	luge_target_release(&inquiry.target);
	luge_reading_finish(&inquiry.reading);
	return 0;
}

const struct luge_command luge_slowest_command = {
	.name = "slowest",
	.summary = "explain a function's slowest calls",
	.operands = "FUNCTION [TRACE...]",
	.description =
		"Prints the slowest whole calls of FUNCTION, when and where they ran, and the callees that\n"
		"account for their excess over a typical call. Self time includes waiting and untraced\n"
		"callees. FUNCTION is a name or a glob, as NAME or NAME@MODULE. A call inside another that\n"
		"matches, as in recursion, counts as part of that one.\n" LUGE_TRACE_HELP,
	.run = run,
};
