#include "command/diff/table.h"

#include <math.h>
#include <stdio.h>

#include "command/data_warnings.h"
#include "command/sampling.h"
#include "lib/util/human.h"

enum {
	PERCENT_SHOWN_MAX = 1000,
	CELLS_PER_METRIC = 4,
	PER_CALL_CELLS = 6,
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
	{"old_total_per_call_ns", NULL, LUGE_CELL_DURATION},
	{"new_total_per_call_ns", NULL, LUGE_CELL_DURATION},
	{"old_self_per_call_ns", NULL, LUGE_CELL_DURATION},
	{"new_self_per_call_ns", NULL, LUGE_CELL_DURATION},
	{NULL, "Old/call", LUGE_CELL_DURATION},
	{NULL, "New/call", LUGE_CELL_DURATION},
	{"old_calls_spread_percent", NULL, LUGE_CELL_PERCENT},
	{"new_calls_spread_percent", NULL, LUGE_CELL_PERCENT},
	{"calls_net_percent", NULL, LUGE_CELL_PERCENT},
	{"calls_clear", NULL, LUGE_CELL_FLAG},
	{"old_total_spread_percent", NULL, LUGE_CELL_PERCENT},
	{"new_total_spread_percent", NULL, LUGE_CELL_PERCENT},
	{"total_net_percent", NULL, LUGE_CELL_PERCENT},
	{"total_clear", NULL, LUGE_CELL_FLAG},
	{"old_self_spread_percent", NULL, LUGE_CELL_PERCENT},
	{"new_self_spread_percent", NULL, LUGE_CELL_PERCENT},
	{"self_net_percent", NULL, LUGE_CELL_PERCENT},
	{"self_clear", NULL, LUGE_CELL_FLAG},
	{NULL, "Net", LUGE_CELL_TEXT},
	{NULL, "Spread", LUGE_CELL_PERCENT},
	{"cause", "Cause", LUGE_CELL_TEXT},
	{"label", NULL, LUGE_CELL_TEXT},
};

/* A narrow terminal keeps the chosen metric's change longest, with its spread and its cause. */
static const char *const spare_titles[][10] = {
	[LUGE_METRIC_CALLS] = {"Old/call", "New/call", "Cause", "Old self", "Old total", "New self",
			       "New total"},
	[LUGE_METRIC_TOTAL] = {"Old self", "Old calls", "New self", "New calls", "Old/call",
			       "New/call", "Self", "Calls", "Old total"},
	[LUGE_METRIC_SELF] = {"Old total", "Old calls", "New total", "New calls", "Total",
			      "Old self", "Calls", "Old/call", "New/call"},
};

static const char *status_of(const struct luge_change *change)
{
	if (change->is_in[LUGE_OLD] && change->is_in[LUGE_NEW])
		return "both";
	return change->is_in[LUGE_NEW] ? "new" : "gone";
}

/* Returns NAN if there is none to give. */
static double percent_of(const struct luge_change *change, enum luge_metric metric, double old,
			 double new)
{
	if (old <= 0 || luge_change_is_partial(change) ||
	    change->measures[metric].is_sampling_noise)
		return NAN;
	return 100 * (new / old - 1);
}

static struct luge_figure readable_change(const struct luge_change *change, enum luge_metric metric,
					  double old, double new)
{
	double percent = percent_of(change, metric, old, new);
	struct luge_figure figure;

	if (luge_change_is_partial(change))
		snprintf(figure.text, sizeof(figure.text), "%6s", "?");
	else if (!change->is_in[LUGE_OLD] || !change->is_in[LUGE_NEW])
		snprintf(figure.text, sizeof(figure.text), "%6s", status_of(change));
	else if (change->measures[metric].is_sampling_noise)
		snprintf(figure.text, sizeof(figure.text), "%6s", LUGE_ROUGH_MARK);
	else if (old == new || isnan(percent))
		snprintf(figure.text, sizeof(figure.text), "%6s", old == new ? "=" : "-");
	else if (percent >= PERCENT_SHOWN_MAX)
		snprintf(figure.text, sizeof(figure.text), "%5.0fx", percent / 100 + 1);
	else
		snprintf(figure.text, sizeof(figure.text), "%+5.*f%%", fabs(percent) < 99.95,
			 percent);
	return figure;
}

static void add_percent(struct luge_table *table, double percent)
{
	if (isnan(percent))
		luge_table_absent(table);
	else
		luge_table_percent(table, percent);
}

static void add_absent(struct luge_table *table, size_t count)
{
	while (count--)
		luge_table_absent(table);
}

static bool is_known(const struct luge_comparison *comparison, enum luge_metric metric)
{
	return metric == LUGE_METRIC_CALLS || comparison->has_times;
}

static void add_means(struct luge_table *table, const struct luge_change *change,
		      enum luge_metric metric)
{
	const struct luge_measure *measure = &change->measures[metric];
	double old = (double)measure->means[LUGE_OLD], new = (double)measure->means[LUGE_NEW];

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++)
		luge_sampling_sum_cell(measure->samplings[s], table,
				       measure->samplings[s] && change->is_in[s],
				       measure->means[s]);
	add_percent(table, percent_of(change, metric, old, new));
	luge_table_text(table, readable_change(change, metric, old, new).text);
}

/* Text gives it net, to agree with the cause. With one run a side that is the same. */
static void add_per_call(struct luge_table *table, const struct luge_change *change,
			 enum luge_metric metric, bool is_net)
{
	const struct luge_measure *measure = &change->measures[metric];
	const struct luge_measure *counts = &change->measures[LUGE_METRIC_CALLS];

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		double calls = is_net ? counts->net.medians[s] : (double)counts->means[s];
		double ns = is_net ? measure->net.medians[s] : (double)measure->means[s];

		luge_table_number_if(table, calls > 0, luge_round_figure(ns / fmax(calls, 1)));
		if (calls > 0 && measure->samplings[s] &&
		    luge_sampling_is_rough(measure->samplings[s], measure->means[s]))
			luge_table_mark_rough(table);
	}
}

static void add_times_per_call(struct luge_table *table, const struct luge_change *change,
			       enum luge_metric chosen)
{
	add_per_call(table, change, LUGE_METRIC_TOTAL, false);
	add_per_call(table, change, LUGE_METRIC_SELF, false);
	add_per_call(table, change, chosen == LUGE_METRIC_SELF ? chosen : LUGE_METRIC_TOTAL, true);
}

static void add_spreads(struct luge_table *table, const struct luge_change *change,
			enum luge_metric metric)
{
	const struct luge_spread *net = &change->measures[metric].net;

	add_percent(table, 100 * net->variations[LUGE_OLD]);
	add_percent(table, 100 * net->variations[LUGE_NEW]);
	add_percent(table,
		    percent_of(change, metric, net->medians[LUGE_OLD], net->medians[LUGE_NEW]));
	luge_table_number(table, net->is_clear);
}

static void add_row(struct luge_table *table, const struct luge_change *change,
		    const struct luge_comparison *comparison)
{
	const struct luge_named_function *function = change->function;
	const struct luge_measure *total = &change->measures[LUGE_METRIC_TOTAL];
	enum luge_metric chosen = comparison->rule.metric;
	const struct luge_spread *net = &change->measures[chosen].net;
	bool is_sampled = total->samplings[LUGE_OLD] || total->samplings[LUGE_NEW];

	luge_table_text(table, function->name);
	luge_table_text(table, function->module);
	luge_table_printf(table, "%s%s", luge_function_label(function),
			  luge_change_is_partial(change) ? LUGE_PARTIAL_TAG : "");
	luge_table_text(table, status_of(change));
	for (enum luge_metric metric = 0; metric < LUGE_METRIC_COUNT; metric++) {
		if (is_known(comparison, metric))
			add_means(table, change, metric);
		else
			add_absent(table, CELLS_PER_METRIC);
	}
	luge_table_number(table, change->has_failed);
	luge_table_number(table, luge_change_is_partial(change));
	luge_table_text(table, comparison->has_times ? luge_timing_name(is_sampled) : NULL);
	if (comparison->has_times)
		add_times_per_call(table, change, chosen);
	else
		add_absent(table, PER_CALL_CELLS);
	for (enum luge_metric metric = 0; metric < LUGE_METRIC_COUNT; metric++) {
		if (comparison->diff.knows_spread && is_known(comparison, metric))
			add_spreads(table, change, metric);
		else
			add_absent(table, CELLS_PER_METRIC);
	}
	luge_table_text(table, readable_change(change, chosen, net->medians[LUGE_OLD],
					       net->medians[LUGE_NEW])
				       .text);
	add_percent(table, 100 * fmax(net->variations[LUGE_OLD], net->variations[LUGE_NEW]));
	luge_table_text(table, luge_cause_phrase(change));
	luge_table_text(table, luge_function_label(function));
}

struct luge_table luge_comparison_table(const struct luge_comparison *comparison)
{
	struct luge_table table = LUGE_TABLE_OF(columns);

	table.spare_titles = spare_titles[comparison->rule.metric];
	if (!comparison->has_times) {
		luge_table_hide_durations(&table);
		luge_table_hide(&table, "Total");
		luge_table_hide(&table, "Self");
	}
	if (!comparison->diff.knows_spread) {
		luge_table_hide(&table, "Net");
		luge_table_hide(&table, "Spread");
	}
	for (size_t i = 0; i < comparison->diff.changes.count; i++)
		add_row(&table, &comparison->diff.changes.items[i], comparison);
	return table;
}
