#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/sampling.h"
#include "command/session.h"
#include "command/time_kind.h"
#include "lib/analysis/diff.h"
#include "lib/util/human.h"
#include "options/units.h"

enum {
	PERCENT_SHOWN_MAX = 1000,
	CELLS_PER_METRIC = 4,
	METRIC_UNSET = LUGE_METRIC_COUNT,
};

struct gate {
	const char *limit; /* as typed; NULL when nothing is to fail */
	struct luge_growth_rule rule;
	bool has_times; /* on both sides */
};

struct side {
	const char *path;
	const struct luge_selection *selection;
	struct luge_recording recording;
	struct luge_flat_profile profile;
	struct luge_totals totals;
};

static const struct luge_table_column columns[] = {
	{"name", NULL, LUGE_CELL_TEXT},
	{"module", NULL, LUGE_CELL_TEXT},
	{NULL, "Function", LUGE_CELL_NAME},
	{"status", NULL, LUGE_CELL_TEXT},
	{"old_calls", "Old calls", LUGE_CELL_COUNT},
	{"new_calls", "New calls", LUGE_CELL_COUNT},
	{"calls_change_percent", NULL, LUGE_CELL_PERCENT},
	{NULL, "Calls", LUGE_CELL_TEXT},
	{"old_total_ns", "Old total", LUGE_CELL_DURATION},
	{"new_total_ns", "New total", LUGE_CELL_DURATION},
	{"total_change_percent", NULL, LUGE_CELL_PERCENT},
	{NULL, "Total", LUGE_CELL_TEXT},
	{"old_self_ns", "Old self", LUGE_CELL_DURATION},
	{"new_self_ns", "New self", LUGE_CELL_DURATION},
	{"self_change_percent", NULL, LUGE_CELL_PERCENT},
	{NULL, "Self", LUGE_CELL_TEXT},
	{"failed", NULL, LUGE_CELL_FLAG},
	{"muted", NULL, LUGE_CELL_FLAG},
	{"timing", NULL, LUGE_CELL_TEXT},
};

/* A narrow terminal keeps every change, and the old and new figures of the chosen metric. */
static const char *const spare_titles[][5] = {
	[LUGE_METRIC_CALLS] = {"Old self", "Old total", "New self", "New total"},
	[LUGE_METRIC_TOTAL] = {"Old self", "Old calls", "New self", "New calls"},
	[LUGE_METRIC_SELF] = {"Old total", "Old calls", "New total", "New calls"},
};

static const char *const metric_names[] = {
	[LUGE_METRIC_CALLS] = "calls",
	[LUGE_METRIC_TOTAL] = "total time",
	[LUGE_METRIC_SELF] = "self time",
};

static const char *set_limit(const struct luge_flag *flag, const char *text)
{
	struct gate *gate = flag->target;

	gate->limit = text;
	return luge_parse_percent(luge_span_of(text), &gate->rule.allowed_ppm) < 0
		       ? "a percentage, such as 10% or 2.5%"
		       : NULL;
}

/* Call it after all flags are parsed: the unit of --floor depends on --metric. */
static void set_floor(const struct luge_command *command, struct gate *gate, const char *text)
{
	bool is_count = gate->rule.metric == LUGE_METRIC_CALLS;

	if (!gate->limit)
		luge_misuse(command, "--floor has no effect without --fail-above");
	if ((is_count ? luge_parse_count : luge_parse_duration)(luge_span_of(text),
								&gate->rule.floor) < 0)
		luge_misuse(command, "--floor cannot be '%s': use %s", text,
			    is_count ? "a number of calls"
				     : "a time with its unit, such as 5ms, or add --metric calls");
	gate->rule.has_floor = true;
}

/*
 * Moves the recording from the session to `side`, so that both sides are read with one selection.
 */
static void read_side(struct side *side, struct luge_session *session, char *path, unsigned metric)
{
	side->path = path;
	side->selection = &session->selection;
	luge_session_load(session, (struct luge_operands){(char *[]){path, NULL}, 1});
	if (metric == LUGE_METRIC_TOTAL || metric == LUGE_METRIC_SELF)
		luge_session_require(session, LUGE_DATA_PATHS, "comparing times");
	side->profile = (struct luge_flat_profile){0};
	luge_session_profile(session, &side->profile);
	side->recording = session->recording;
	side->totals = *luge_session_totals(session);
	luge_findings_release(&session->reading.findings);
	session->recording =
		(struct luge_recording){.function_numbers.allocator = &luge_libc_allocator};
	luge_recording_warn(&side->recording);
	luge_session_warn_of_unplaced(session, &side->totals);
}

static struct luge_diff_side figures_of(const struct side *side)
{
	return (struct luge_diff_side){&side->recording, &side->profile, side->selection->time};
}

static void release_side(struct side *side)
{
	luge_flat_profile_release(&side->profile);
	luge_recording_release(&side->recording);
}

static bool fails(const struct gate *gate, const struct luge_change *change)
{
	return gate->limit && luge_change_is_regression(change, &gate->rule);
}

static const char *status_of(const struct luge_change *change)
{
	if (change->in_old && change->in_new)
		return "both";
	return change->in_new ? "new" : "gone";
}

static bool is_partial(const struct luge_change *change)
{
	return change->old_is_partial || change->new_is_partial;
}

/* The old figure is not zero. */
static double percent_of(const struct luge_change *change, enum luge_metric metric)
{
	return 100 * ((double)change->new[metric] / (double)change->old[metric] - 1);
}

static struct luge_figure readable_change(const struct luge_change *change, enum luge_metric metric)
{
	struct luge_figure figure;

	if (is_partial(change))
		snprintf(figure.text, sizeof(figure.text), "%6s", "?");
	else if (!change->in_old || !change->in_new)
		snprintf(figure.text, sizeof(figure.text), "%6s", status_of(change));
	else if (luge_change_is_sampling_noise(change, metric))
		snprintf(figure.text, sizeof(figure.text), "%6s", LUGE_ROUGH_MARK);
	else if (change->old[metric] == change->new[metric] || !change->old[metric])
		snprintf(figure.text, sizeof(figure.text), "%6s",
			 change->old[metric] == change->new[metric] ? "=" : "-");
	else if (percent_of(change, metric) >= PERCENT_SHOWN_MAX)
		snprintf(figure.text, sizeof(figure.text), "%5.0fx",
			 percent_of(change, metric) / 100 + 1);
	else
		snprintf(figure.text, sizeof(figure.text), "%+5.*f%%",
			 percent_of(change, metric) < 99.95 && percent_of(change, metric) > -99.95,
			 percent_of(change, metric));
	return figure;
}

static uint32_t *count_of_name(struct luge_map *counts, const struct luge_change *change)
{
	const char *name = change->function->name;

	return luge_check_alloc(luge_map_insert(counts, luge_hash_bytes(0, name, strlen(name))));
}

static void add_metric(struct luge_table *table, const struct luge_change *change,
		       enum luge_metric metric)
{
	const struct luge_sampling_summary *old = change->old_sampling[metric];
	const struct luge_sampling_summary *new = change->new_sampling[metric];

	luge_sampling_sum_cell(old, table, old && change->in_old, change->old[metric]);
	luge_sampling_sum_cell(new, table, new && change->in_new, change->new[metric]);
	if (change->old[metric] && !is_partial(change) &&
	    !luge_change_is_sampling_noise(change, metric))
		luge_table_percent(table, percent_of(change, metric));
	else
		luge_table_absent(table);
	luge_table_text(table, readable_change(change, metric).text);
}

static void add_row(struct luge_table *table, const struct luge_change *change, bool is_ambiguous,
		    const struct gate *gate)
{
	const struct luge_named_function *function = change->function;
	bool is_sampled =
		change->old_sampling[LUGE_METRIC_TOTAL] || change->new_sampling[LUGE_METRIC_TOTAL];

	luge_table_text(table, function->name);
	luge_table_text(table, function->module);
	luge_table_printf(table, "%s%s%s%s", function->name, is_ambiguous ? "@" : "",
			  is_ambiguous ? function->module : "",
			  is_partial(change) ? LUGE_PARTIAL_TAG : "");
	luge_table_text(table, status_of(change));
	add_metric(table, change, LUGE_METRIC_CALLS);
	if (gate->has_times) {
		add_metric(table, change, LUGE_METRIC_TOTAL);
		add_metric(table, change, LUGE_METRIC_SELF);
	}
	for (int i = 0; !gate->has_times && i < 2 * CELLS_PER_METRIC; i++)
		luge_table_absent(table);
	luge_table_number(table, fails(gate, change));
	luge_table_number(table, is_partial(change));
	luge_table_text(table, gate->has_times ? luge_timing_name(is_sampled) : NULL);
}

static struct luge_table tabulate(const luge_changes *changes, const struct gate *gate)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	struct luge_map counts = {.allocator = &luge_libc_allocator};

	table.spare_titles = spare_titles[gate->rule.metric];
	if (!gate->has_times) {
		luge_table_hide_durations(&table);
		luge_table_hide(&table, "Total");
		luge_table_hide(&table, "Self");
	}
	for (size_t i = 0; i < changes->count; i++)
		++*count_of_name(&counts, &changes->items[i]);
	for (size_t i = 0; i < changes->count; i++)
		add_row(&table, &changes->items[i], *count_of_name(&counts, &changes->items[i]) > 1,
			gate);
	luge_map_release(&counts);
	return table;
}

static void add_side(struct luge_document *document, const char *key, const struct side *side,
		     bool has_times)
{
	luge_document_object(document, key);
	luge_document_text(document, "path", side->path);
	luge_document_number(document, "calls", side->totals.calls);
	luge_document_number(document, "lost_events", luge_recording_lost_events(&side->recording));
	luge_totals_add_fields(&side->totals, has_times, document);
	luge_data_warnings_add_fields(&side->recording, side->selection, document);
	luge_document_end(document);
}

static void add_sampling(struct luge_sampling_summary *both, const struct side *side)
{
	for (size_t i = 0; i < side->recording.traces.count; i++) {
		if (luge_selection_has_process(side->selection, &side->recording.traces.items[i]))
			luge_sampling_add(both, &side->recording.traces.items[i]);
	}
}

static void add_comparison(struct luge_document *document, const struct side *old,
			   const struct side *new, const luge_changes *changes,
			   const struct gate *gate)
{
	enum luge_time time = old->selection->time;
	struct luge_sampling_summary sampling = {0};

	add_sampling(&sampling, old);
	add_sampling(&sampling, new);
	luge_sampling_add_field(&sampling, document);
	luge_time_add_field(time, document);
	add_side(document, "old", old, gate->has_times);
	add_side(document, "new", new, gate->has_times);
	luge_document_table(document, "functions", tabulate(changes, gate), LUGE_IN_ALL);
	luge_document_gap(document);
	luge_document_paragraph(
		document, "%s call%s, now %s. The largest changes in %s come first.",
		luge_human_count(old->totals.calls).text, luge_plural(old->totals.calls),
		luge_human_count(new->totals.calls).text, metric_names[gate->rule.metric]);
	if (gate->has_times)
		luge_document_line(document, "The times leave out the agent's pauses: %s, now %s.",
				   luge_human_duration(old->totals.paused_ns).text,
				   luge_human_duration(new->totals.paused_ns).text);
	if (time != LUGE_TIME_WALL)
		luge_document_line(document, "%s", luge_time_legend(time));
	if (gate->has_times && sampling.period_ns)
		luge_document_line(document, LUGE_ROUGH_LEGEND
				   " Alone, it is a change that chance could make.");
}

/* On standard error if the document is NULL. */
static void state_data_warnings(const struct side *old, const struct side *new,
				struct luge_document *document)
{
	luge_data_warnings_state(&old->recording, old->selection, old->path, document);
	luge_data_warnings_state(&new->recording, new->selection, new->path, document);
}

static void warn_of_mismatches(const luge_changes *changes)
{
	bool has_common = false, has_unnamed_new = false, has_unnamed_gone = false;

	for (size_t i = 0; i < changes->count; i++) {
		const struct luge_change *change = &changes->items[i];

		has_common |= change->in_old && change->in_new;
		has_unnamed_new |= change->function->build && !change->in_old;
		has_unnamed_gone |= change->function->build && !change->in_new;
	}
	if (has_unnamed_new && has_unnamed_gone)
		luge_say("warning: stripped functions of different builds cannot be matched; "
			 "name their debug files with --symbols");
	else if (changes->count && !has_common)
		luge_say("warning: the two have no function in common; they are matched by name "
			 "and by their module's file name");
}

static void warn_of_clocks(const struct side *old, const struct side *new)
{
	bool is_old_sampled = old->recording.sampling.period_ns;

	if (is_old_sampled != !!new->recording.sampling.period_ns)
		luge_say(
			"warning: the two have different clocks: only %s is sampled, so less of its time is the tracer's; record both with the same --clock",
			(is_old_sampled ? old : new)->path);
}

/* A recording with no calls fails, so that a broken CI job is not taken for a fast one. */
static int judge(const struct side *old, const struct side *new, const luge_changes *changes,
		 const struct gate *gate)
{
	enum luge_metric metric = gate->rule.metric;
	struct luge_figure (*readable)(uint64_t) =
		metric == LUGE_METRIC_CALLS ? luge_human_count : luge_human_duration;
	enum luge_time time = old->selection->time;
	bool names_time = metric != LUGE_METRIC_CALLS && time != LUGE_TIME_WALL;
	int status = 0;

	if (!old->totals.calls || !new->totals.calls) {
		luge_say("%s has no calls to compare; check the selection, and see luge info",
			 (old->totals.calls ? new : old)->path);
		return LUGE_EXIT_FAILURE;
	}
	for (size_t i = 0; i < changes->count; i++) {
		const struct luge_change *change = &changes->items[i];

		if (!fails(gate, change))
			continue;
		luge_say("%s@%s: %s grew by more than %s, from %s to %s%s%s",
			 change->function->name, change->function->module, metric_names[metric],
			 gate->limit, readable(change->old[metric]).text,
			 readable(change->new[metric]).text, names_time ? " of " : "",
			 names_time ? luge_time_phrase(time) : "");
		status = LUGE_EXIT_FAILURE;
	}
	return status;
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT, metric = METRIC_UNSET;
	struct gate gate = {0};
	const char *floor = NULL;
	struct luge_session session;
	const struct luge_flag flags[] = {
		{"metric", 0, LUGE_METRIC_CHOICES,
		 "what to sort and judge by (default: total, or\ncalls for counts)",
		 luge_flag_choice, &metric},
		{"fail-above", 0, "PERCENT", "exit with 1 if a function grew by more than this",
		 set_limit, &gate},
		{"floor", 0, "AMOUNT", "growth that never fails: a time, or a number of calls",
		 luge_flag_text, (void *)&floor},
		LUGE_TIME_FLAG(&session),
		LUGE_LIBCALLS_FLAG(&session),
		LUGE_FORMAT_FLAG(&format),
		{0},
	};
	struct luge_operands operands = luge_session_parse(&session, command, argc, argv, flags);
	struct luge_document document = {0};
	struct side old, new;
	luge_changes changes;
	int status;

	if (operands.count != 2)
		luge_misuse(command, "name two recordings, OLD and NEW, each a file or a folder");
	/*
	 * With --floor, the metric is fixed before the traces are loaded, since it gives the
	 * floor's unit.
	 */
	gate.rule.metric = metric == METRIC_UNSET ? LUGE_METRIC_TOTAL : metric;
	if (floor) {
		set_floor(command, &gate, floor);
		metric = gate.rule.metric;
	}
	read_side(&old, &session, operands.items[0], metric);
	read_side(&new, &session, operands.items[1], metric);
	gate.has_times = luge_session_has_times(&session);
	if (!gate.has_times)
		gate.rule.metric = LUGE_METRIC_CALLS;
	changes = luge_diff(figures_of(&old), figures_of(&new), gate.rule.metric);
	add_comparison(&document, &old, &new, &changes, &gate);
	state_data_warnings(&old, &new, &document);
	luge_render(&document, format, stdout);
	luge_document_release(&document);
	if (format != LUGE_FORMAT_TEXT)
		state_data_warnings(&old, &new, NULL);
	if (format == LUGE_FORMAT_CSV)
		luge_time_say(session.selection.time);
	/* In a log that has both streams, the verdict belongs after the table. */
	fflush(stdout);
	warn_of_mismatches(&changes);
	if (gate.has_times)
		warn_of_clocks(&old, &new);
	status = gate.limit ? judge(&old, &new, &changes, &gate) : 0;
	free(changes.items);
	release_side(&old);
	release_side(&new);
	luge_session_finish(&session);
	return status;
}

const struct luge_command luge_diff_command = {
	.name = "diff",
	.summary = "compare two recordings, by function",
	.operands = "OLD NEW",
	.description =
		"Prints each function's calls, total and self time in OLD and in NEW, the largest changes\n"
		"first. Each is a .luge file or a folder of them, and the selection applies to both.\n\n"
		"With --fail-above, a function fails if its metric grew by more than that percentage and by\n"
		"more than the floor. A new function grew from zero. The default floor for a time is 1 ms,\n"
		"or 25 ns for each call in OLD if that is more; for calls it is 0. A recording with no\n"
		"calls fails too. A difference that sampling alone could make never fails.",
	.run = run,
};
