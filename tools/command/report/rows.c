#include "command/report/rows.h"

#include <stdlib.h>
#include <string.h>

static struct luge_row row_of(const struct luge_digest *digest, const struct luge_report *report)
{
	struct luge_time_split self = {digest->self_ns, digest->self_wait};

	return (struct luge_row){.function = digest->index,
				 .has_extremes = digest->has_extremes,
				 .has_percentiles = digest->has_percentiles,
				 .is_lower_bound = digest->is_lower_bound,
				 .self = self,
				 .tracer_ps = digest->tracer_ps,
				 .figures = {[LUGE_SORT_CALLS] = digest->calls,
					     [LUGE_SORT_TOTAL] = digest->total_ns,
					     [LUGE_SORT_SELF] = luge_report_self_ns(report, self),
					     [LUGE_SORT_MIN] = digest->min_ns,
					     [LUGE_SORT_P50] = digest->p50_ns,
					     [LUGE_SORT_P90] = digest->p90_ns,
					     [LUGE_SORT_P99] = digest->p99_ns,
					     [LUGE_SORT_MAX] = digest->max_ns}};
}

struct luge_rows luge_rows_take(luge_digests *digests, const struct luge_report *report)
{
	struct luge_rows rows = {.items = luge_xcalloc(digests->count, sizeof(*rows.items))};

	for (; rows.count < digests->count; rows.count++) {
		rows.items[rows.count] = row_of(&digests->items[rows.count], report);
		for (size_t key = 0; key < LUGE_COUNT_OF(rows.profile); key++)
			rows.profile[key] += rows.items[rows.count].figures[key];
	}
	free(digests->items);
	*digests = (luge_digests){0};
	return rows;
}

struct luge_rows luge_rows_of(const struct luge_flat_profile *profile,
			      const struct luge_report *report)
{
	luge_digests digests;

	luge_check_memory(luge_flat_profile_digest(profile, &digests));
	return luge_rows_take(&digests, report);
}

struct luge_rows luge_rows_by_function(struct luge_report *report)
{
	struct luge_flat_profile profile = {.splits_tracer_time = !report->filter_path};
	struct luge_rows rows;

	luge_report_check_read(report,
			       luge_flat_profile_read(&profile, &report->session.reading, NULL));
	luge_report_note_distortion(
		report, luge_distortion_of_profile(&profile, report->session.selection.time));
	rows = luge_rows_of(&profile, report);
	if (report->format == LUGE_FORMAT_HTML)
		report->profile = profile;
	else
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
	return (struct luge_total){row->figures[LUGE_SORT_TOTAL], row->tracer_ps,
				   row->is_lower_bound};
}

size_t luge_rows_select(struct luge_rows *rows, struct luge_report *report)
{
	size_t left_out = rows->count - (size_t)LUGE_MIN(rows->count, report->limit);

	qsort_r(rows->items, rows->count, sizeof(*rows->items), by_sort_key, report);
	for (size_t i = 0; i < rows->count; i++)
		luge_report_note_self(report, rows->items[i].self);
	rows->count -= left_out;
	for (size_t i = 0; i < rows->count; i++)
		luge_report_note_shown(report, rows->items[i].function, total_of(&rows->items[i]));
	return left_out;
}

static void add_sums(const struct luge_report *report, struct luge_table *table,
		     const struct luge_row *row)
{
	if (!luge_session_has_times(&report->session)) {
		luge_table_absent(table);
		luge_table_absent(table);
		return;
	}
	luge_report_total_cell(report, table, row->function, total_of(row));
	luge_sampling_sum_cell(luge_report_sampling(report), table, true,
			       row->figures[LUGE_SORT_SELF]);
}

static void add_duration(const struct luge_report *report, struct luge_table *table,
			 const struct luge_row *row, unsigned key)
{
	static const unsigned percents[LUGE_SORT_NAME] = {[LUGE_SORT_P50] = 50,
							  [LUGE_SORT_P90] = 90,
							  [LUGE_SORT_P99] = 99,
							  [LUGE_SORT_MAX] = 100};
	struct luge_durations_extent extent = {row->figures[LUGE_SORT_CALLS],
					       row->figures[LUGE_SORT_MIN]};
	bool is_known = luge_session_has_times(&report->session);

	is_known &= key == LUGE_SORT_MIN || key == LUGE_SORT_MAX ? row->has_extremes
								 : row->has_percentiles;
	if (luge_report_is_sampled(report, row->function))
		is_known &= luge_sampling_resolves(luge_report_sampling(report), extent,
						   percents[key], row->figures[key]);
	luge_table_number_if(table, is_known, row->figures[key]);
}

void luge_rows_add_cells(const struct luge_rows *rows, size_t index, enum luge_sort_key share,
			 struct luge_report *report, struct luge_table *table)
{
	const struct luge_row *row = &rows->items[index];
	bool has_times = luge_session_has_times(&report->session);

	luge_report_name_cells(report, table, row->function);
	luge_table_number(table, row->figures[LUGE_SORT_CALLS]);
	add_sums(report, table, row);
	luge_report_share_cell(table, row->figures[share], rows->profile[share]);
	luge_time_split_cells(&report->session, table, row->self);
	for (unsigned key = LUGE_SORT_MIN; key <= LUGE_SORT_MAX; key++)
		add_duration(report, table, row, key);
	luge_table_number(table, report->is_subject_partial ||
					 luge_report_is_partial(report, row->function));
	luge_report_origin_cells(report, table, row->function);
	luge_report_tracer_cells(report, table, total_of(row));
	luge_table_shared_text(
		table,
		has_times ? luge_timing_name(luge_report_is_sampled(report, row->function)) : NULL);
	luge_report_wait_cells(report, table, row->self, total_of(row));
	luge_report_label_cells(report, table, row->function);
	luge_table_shared_text(table,
			       luge_report_tagged_label(report, row->function, total_of(row)));
}

size_t luge_rows_add_table(struct luge_rows rows, enum luge_sort_key share,
			   struct luge_report *report, struct luge_table table, const char *key)
{
	size_t left_out = luge_rows_select(&rows, report);

	for (size_t i = 0; i < rows.count; i++) {
		luge_rows_add_cells(&rows, i, share, report, &table);
		*LUGE_PUSH(&report->row_functions) = rows.items[i].function;
	}
	luge_report_add_table(report, key, table);
	free(rows.items);
	return left_out;
}
