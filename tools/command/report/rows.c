#include "command/report/rows.h"

#include <stdlib.h>
#include <string.h>

static struct luge_row row_of(uint32_t function, const struct luge_figures *figures)
{
	const struct luge_histogram *durations = &figures->durations;
	struct luge_row row = {.function = function,
			       .has_extremes = durations->has_extremes,
			       .has_percentiles = luge_figures_have_percentiles(figures),
			       .tracer_ps = figures->tracer_ps,
			       .figures = {[LUGE_SORT_CALLS] = figures->calls,
					   [LUGE_SORT_TOTAL] = figures->total_ns,
					   [LUGE_SORT_SELF] = figures->self_ns}};

	row.figures[LUGE_SORT_MIN] = durations->min;
	row.figures[LUGE_SORT_MAX] = durations->max;
	if (row.has_percentiles) {
		row.figures[LUGE_SORT_P50] = luge_histogram_percentile(durations, 50);
		row.figures[LUGE_SORT_P90] = luge_histogram_percentile(durations, 90);
		row.figures[LUGE_SORT_P99] = luge_histogram_percentile(durations, 99);
	}
	return row;
}

struct luge_rows luge_rows_of(const struct luge_flat_profile *profile)
{
	struct luge_rows rows = {0};
	size_t seen = 0;

	for (size_t i = 0; i < profile->functions.count; i++)
		seen += profile->functions.items[i].seen;
	rows.items = luge_xcalloc(seen, sizeof(*rows.items));
	for (uint32_t i = 0; i < profile->functions.count; i++) {
		const struct luge_figures *figures = &profile->functions.items[i];

		if (!figures->seen)
			continue;
		rows.items[rows.count++] = row_of(i, figures);
		rows.profile[LUGE_SORT_CALLS] += figures->calls;
		rows.profile[LUGE_SORT_TOTAL] += figures->total_ns;
		rows.profile[LUGE_SORT_SELF] += figures->self_ns;
	}
	return rows;
}

struct luge_rows luge_rows_by_function(struct luge_report *report)
{
	struct luge_flat_profile profile;
	struct luge_rows rows;

	luge_flat_profile_init(&profile);
	luge_report_walk(report, &profile.visitor);
	rows = luge_rows_of(&profile);
	luge_flat_profile_release(&profile);
	return rows;
}

static int by_sort_key(const void *left, const void *right, void *context)
{
	const struct luge_report *report = context;
	const struct luge_row *a = left, *b = right;
	unsigned key = report->sort;

	if (key != LUGE_SORT_NAME && a->figures[key] != b->figures[key])
		return a->figures[key] > b->figures[key] ? -1 : 1;
	return strcmp(luge_report_label(report, a->function),
		      luge_report_label(report, b->function));
}

static struct luge_total total_of(const struct luge_row *row)
{
	return (struct luge_total){row->figures[LUGE_SORT_TOTAL], row->tracer_ps};
}

size_t luge_rows_select(struct luge_rows *rows, struct luge_report *report)
{
	size_t left_out = rows->count - (size_t)LUGE_MIN(rows->count, report->limit);

	qsort_r(rows->items, rows->count, sizeof(*rows->items), by_sort_key, report);
	rows->count -= left_out;
	for (size_t i = 0; i < rows->count; i++)
		report->has_tracer_tags |=
			luge_report_is_mostly_tracer(report, total_of(&rows->items[i]));
	return left_out;
}

static void add_figure(struct luge_table *table, const struct luge_row *row, unsigned key,
		       bool has_times)
{
	bool is_known = has_times;

	if (key >= LUGE_SORT_P50 && key <= LUGE_SORT_P99)
		is_known &= row->has_percentiles;
	else if (key >= LUGE_SORT_MIN)
		is_known &= row->has_extremes;
	luge_table_number_if(table, is_known, row->figures[key]);
}

void luge_rows_add_cells(const struct luge_rows *rows, size_t index, enum luge_sort_key share,
			 struct luge_report *report, struct luge_table *table)
{
	const struct luge_row *row = &rows->items[index];
	bool has_times = luge_session_has_times(&report->session);

	luge_report_name_cells(report, table, row->function);
	luge_table_number(table, row->figures[LUGE_SORT_CALLS]);
	for (unsigned key = LUGE_SORT_TOTAL; key <= LUGE_SORT_SELF; key++)
		add_figure(table, row, key, has_times);
	luge_report_share_cell(table, row->figures[share], rows->profile[share]);
	for (unsigned key = LUGE_SORT_MIN; key <= LUGE_SORT_MAX; key++)
		add_figure(table, row, key, has_times);
	luge_table_number(table, report->is_subject_partial ||
					 luge_report_is_partial(report, row->function));
	luge_report_origin_cells(report, table, row->function);
	luge_report_tracer_cells(report, table, total_of(row));
	luge_table_shared_text(table,
			       luge_report_tagged_label(report, row->function, total_of(row)));
}

size_t luge_rows_add_table(struct luge_rows rows, enum luge_sort_key share,
			   struct luge_report *report, struct luge_table table, const char *key)
{
	size_t left_out = luge_rows_select(&rows, report);

	for (size_t i = 0; i < rows.count; i++)
		luge_rows_add_cells(&rows, i, share, report, &table);
	luge_report_add_table(report, key, table);
	free(rows.items);
	return left_out;
}
