/* What the views of `luge report` have in common. Each view is one file here. */
#pragma once

#include "command/session.h"
#include "command/target.h"

/* In the order of LUGE_SORT_CHOICES. All but the name are figures, and sort largest first. */
enum luge_sort_key {
	LUGE_SORT_CALLS,
	LUGE_SORT_TOTAL,
	LUGE_SORT_SELF,
	LUGE_SORT_MIN,
	LUGE_SORT_P50,
	LUGE_SORT_P90,
	LUGE_SORT_P99,
	LUGE_SORT_MAX,
	LUGE_SORT_NAME,
};

#define LUGE_SORT_CHOICES "calls|total|self|min|p50|p90|p99|max|name"

struct luge_report {
	struct luge_session session;
	unsigned format; /* enum luge_format */
	unsigned sort;   /* enum luge_sort_key */
	uint64_t limit;  /* UINT64_MAX for none */
	bool with_source;
	const char *function; /* the operand of --callers or --histogram */
	const char *filter_path;
	/* Set by luge_report_walk(). */
	char **labels;
	bool has_event_costs;
	/* Set on the way to the output. */
	bool is_subject_partial;
	bool has_tracer_tags;
};

struct luge_total {
	uint64_t ns;
	uint64_t tracer_ps;
};

/* The views. Each walks the loaded recording and prints its answer. */
void luge_report_functions(struct luge_report *report);
void luge_report_threads(struct luge_report *report);
void luge_report_tree(struct luge_report *report);
void luge_report_callers(struct luge_report *report);
void luge_report_histogram(struct luge_report *report);
void luge_report_never_called(struct luge_report *report);
/* Writes the first rows as a filter file, and prints nothing. */
void luge_report_hottest(struct luge_report *report);
/* The same for the muted functions. */
void luge_report_muted(struct luge_report *report);

void luge_report_walk(struct luge_report *report, struct luge_visitor *visitor);

/* LUGE_NO_FUNCTION stands for the caller of an outermost call. */
const char *luge_report_label(const struct luge_report *report, uint32_t function);

/* A row says which function it is about in two groups of cells, before and after its figures. */
/* clang-format off */
#define LUGE_NAME_COLUMNS                     \
	{"name", NULL, LUGE_CELL_TEXT},       \
	{"module", NULL, LUGE_CELL_TEXT}
#define LUGE_ORIGIN_COLUMNS(title)            \
	{"symbol", NULL, LUGE_CELL_TEXT},     \
	{"file", NULL, LUGE_CELL_TEXT},       \
	{"line", NULL, LUGE_CELL_NUMBER},     \
	{NULL, "Module", LUGE_CELL_TEXT},     \
	{NULL, "Source", LUGE_CELL_TEXT},     \
	{NULL, title, LUGE_CELL_NAME}
#define LUGE_TRACER_COLUMNS                   \
	{"tracer_ns", NULL, LUGE_CELL_NUMBER}, \
	{"mostly_tracer", NULL, LUGE_CELL_FLAG}
/* clang-format on */

void luge_report_name_cells(struct luge_report *report, struct luge_table *table,
			    uint32_t function);
/* Text shows `label`, indented by this many columns. */
void luge_report_origin_cells(struct luge_report *report, struct luge_table *table,
			      uint32_t function, const char *label, size_t indent);

/* Those cells and then the cells of LUGE_TRACER_COLUMNS, for a row that has a total time. */
void luge_report_timed_origin_cells(struct luge_report *report, struct luge_table *table,
				    uint32_t function, const char *label, size_t indent,
				    struct luge_total total);

bool luge_report_is_partial(const struct luge_report *report, uint32_t function);

/* A percentage, which is absent if the whole is 0. */
void luge_report_share_cell(struct luge_table *table, uint64_t part, uint64_t whole);

/* In text, a heading such as "Calls of parse", which names what the operand matched. */
void luge_report_print_subject(struct luge_report *report, struct luge_target *target,
			       const char *what);

/* Shows the source if asked, the module if there are several, and what else there is room for. */
void luge_report_print_text(const struct luge_report *report, struct luge_table *table);

/* As luge_session_open_json(), with the members that every view has. */
void luge_report_open_json(const struct luge_report *report, struct luge_json *json);

/* In the chosen format; `key` names the array in JSON. Text gets luge_report_print_closing(). */
void luge_report_print(const struct luge_report *report, struct luge_table *table, const char *key,
		       uint64_t rows_left_out);

/* The lines that end a text report. They say how to read its times. */
void luge_report_print_closing(const struct luge_report *report, uint64_t rows_left_out);
