/* A profile as rows of figures, which the views by function, by thread and by caller all show. */
#pragma once

#include "command/report/view.h"
#include "lib/analysis/flat_profile.h"

struct luge_row {
	uint32_t function;
	bool has_extremes;    /* if not, min and max are 0 */
	bool has_percentiles; /* likewise */
	bool is_lower_bound;
	uint64_t figures[LUGE_SORT_NAME];
	struct luge_time_split self;
	uint64_t tracer_ps;
};

struct luge_rows {
	struct luge_row *items; /* to free */
	size_t count;
	/* What shares are of. They include the rows that the limit leaves out. */
	uint64_t profile[LUGE_SORT_SELF + 1];
};

/* clang-format off */
#define LUGE_ROW_COLUMNS(title, share_title)            \
	LUGE_NAME_COLUMNS,                              \
	{"calls", "Calls", LUGE_CELL_COUNT},            \
	{"total_ns", "Total", LUGE_CELL_DURATION},      \
	{"self_ns", "Self", LUGE_CELL_DURATION},        \
	{NULL, share_title, LUGE_CELL_PERCENT},         \
	LUGE_SPLIT_TITLES(""),                          \
	{"min_ns", "Min", LUGE_CELL_DURATION},          \
	{"p50_ns", "p50", LUGE_CELL_DURATION},          \
	{"p90_ns", "p90", LUGE_CELL_DURATION},          \
	{"p99_ns", "p99", LUGE_CELL_DURATION},          \
	{"max_ns", "Max", LUGE_CELL_DURATION},          \
	{"muted", NULL, LUGE_CELL_FLAG},                \
	LUGE_ORIGIN_COLUMNS,                            \
	LUGE_TRACER_COLUMNS,                            \
	LUGE_TIMING_COLUMN,                             \
	LUGE_WAIT_COLUMNS,                              \
	LUGE_LABEL_COLUMNS,                             \
	{NULL, title, LUGE_CELL_NAME}
/* clang-format on */

/* One for each index that the profile has seen, which becomes the row's function. */
struct luge_rows luge_rows_of(const struct luge_flat_profile *profile,
			      const struct luge_report *report);

/* The same, from digests, which it empties. */
struct luge_rows luge_rows_take(luge_digests *digests, const struct luge_report *report);

/* Reads the recording for them. */
struct luge_rows luge_rows_by_function(struct luge_report *report);

/*
 * Sorts the rows and applies the limit, as the report asks, and notes them for its
 * closing. Returns how many it left out.
 */
size_t luge_rows_select(struct luge_rows *rows, struct luge_report *report);

/* The cells of LUGE_ROW_COLUMNS. `share` is the calls, or the total or self time. */
void luge_rows_add_cells(const struct luge_rows *rows, size_t index, enum luge_sort_key share,
			 struct luge_report *report, struct luge_table *table);

/*
 * Selects the rows, and gives them to the document in a table of LUGE_ROW_COLUMNS. Returns how many
 * it left out.
 */
size_t luge_rows_add_table(struct luge_rows rows, enum luge_sort_key share,
			   struct luge_report *report, struct luge_table table, const char *key);
