/* What the views of `luge report` have in common. Each view is one file here. */
#pragma once

#include "command/distortion.h"
#include "command/sampling.h"
#include "command/session.h"
#include "command/target.h"
#include "command/time_split.h"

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

#define LUGE_INLINED_TAG " [also inlined]"

struct luge_report {
	struct luge_session session;
	unsigned format; /* enum luge_format */
	unsigned sort;   /* enum luge_sort_key */
	uint64_t limit;  /* UINT64_MAX for none */
	bool with_source;
	const char *function; /* the operand of --callers or --histogram */
	const char *filter_path;
	/* Set by luge_report_check_read(). */
	bool has_event_costs;
	/* The answer, and what is learned on the way to it. */
	struct luge_document document;
	char *csv_note; /* optional: what CSV has no place for, and standard error gets */
	LUGE_ARRAY(struct luge_shown_function) shown;
	struct luge_distortion_warning distortion;
	/* For a page's histograms: the table of functions keeps these, and the order of its rows.
	 */
	struct luge_flat_profile profile;
	LUGE_ARRAY(uint32_t) row_functions;
	bool is_subject_partial;
	bool is_subject_sampled;
	/* What the closing says. luge_report_note_self() sets these two. */
	struct luge_time_split all_self;
	struct luge_time_split largest_self;
	/* And luge_report_note_shown() these. */
	bool has_tracer_tags;
	bool has_lower_bounds;
	bool has_inlined_tags;
	bool has_muted_callees;
};

struct luge_total {
	uint64_t ns;
	uint64_t tracer_ps;
	bool is_lower_bound;
};

/* The views. Each reads the loaded recording and adds its answer to the document. */
void luge_report_functions(struct luge_report *report);
void luge_report_threads(struct luge_report *report);
void luge_report_tree(struct luge_report *report);
void luge_report_callers(struct luge_report *report);
void luge_report_histogram(struct luge_report *report);
void luge_report_never_called(struct luge_report *report);
/* Writes the first rows as a filter file, and adds nothing. */
void luge_report_hottest(struct luge_report *report);
/* The same for the muted functions. */
void luge_report_muted(struct luge_report *report);

/* Takes what the view's read returned, and exits if it failed. */
void luge_report_check_read(struct luge_report *report, int error);

/* Call one of these before adding any text, which then begins with the warning if there is one. */
void luge_report_note_distortion(struct luge_report *report, struct luge_distortion distortion);
/* For a view that lacks the figures of every function. */
void luge_report_note_overhead(struct luge_report *report);

/* Reads the calls of the function that the report is about, or exits if there are none. */
void luge_report_read_subject(struct luge_report *report, struct luge_target *target,
			      struct luge_flat_profile *profile);

/* Frees what was looked up for the rows. */
void luge_report_release(struct luge_report *report);

/* LUGE_NO_FUNCTION stands for the caller of an outermost call. */
const char *luge_report_label(const struct luge_report *report, uint32_t function);

/* A row says which function it is about in two groups of cells, before and after its figures. */
/* clang-format off */
#define LUGE_NAME_COLUMNS                     \
	{"name", NULL, LUGE_CELL_TEXT},       \
	{"module", NULL, LUGE_CELL_TEXT}
#define LUGE_ORIGIN_COLUMNS                   \
	{"symbol", NULL, LUGE_CELL_TEXT},     \
	{"file", NULL, LUGE_CELL_TEXT},       \
	{"line", NULL, LUGE_CELL_NUMBER},     \
	{NULL, "Module", LUGE_CELL_TEXT},     \
	{NULL, "Source", LUGE_CELL_TEXT}
#define LUGE_TRACER_COLUMNS                   \
	{"tracer_ns", NULL, LUGE_CELL_NUMBER}, \
	{"mostly_tracer", NULL, LUGE_CELL_FLAG}
#define LUGE_TIMING_COLUMN {"timing", NULL, LUGE_CELL_TEXT}
#define LUGE_WAIT_COLUMNS    \
	LUGE_SPLIT_KEYS(""), \
	{"lower_bound", NULL, LUGE_CELL_FLAG}
#define LUGE_LABEL_COLUMNS                 \
	{"label", NULL, LUGE_CELL_TEXT},   \
	{"aliases", NULL, LUGE_CELL_TEXT}, \
	{"inlined", NULL, LUGE_CELL_FLAG}, \
	{"muted_callees", NULL, LUGE_CELL_TEXT}
/* clang-format on */

void luge_report_name_cells(struct luge_report *report, struct luge_table *table,
			    uint32_t function);
void luge_report_origin_cells(struct luge_report *report, struct luge_table *table,
			      uint32_t function);
void luge_report_label_cells(struct luge_report *report, struct luge_table *table,
			     uint32_t function);
void luge_report_tracer_cells(const struct luge_report *report, struct luge_table *table,
			      struct luge_total total);

void luge_report_wait_cells(const struct luge_report *report, struct luge_table *table,
			    struct luge_time_split self, struct luge_total total);

/* The cell of a row's total time, with its marks. */
void luge_report_total_cell(const struct luge_report *report, struct luge_table *table,
			    uint32_t function, struct luge_total total);

/* The part of a self time that the report is about. */
static inline uint64_t luge_report_self_ns(const struct luge_report *report,
					   struct luge_time_split self)
{
	return luge_time_part(self.wall_ns, self.wait, report->session.selection.time);
}

/* For the closing: call the first for every row, and the second for those within the limit. */
void luge_report_note_self(struct luge_report *report, struct luge_time_split self);
void luge_report_note_shown(struct luge_report *report, uint32_t function, struct luge_total total);

/* The label with the tags that a row of this total has in text. It lasts as long as the report. */
const char *luge_report_tagged_label(struct luge_report *report, uint32_t function,
				     struct luge_total total);

bool luge_report_is_partial(const struct luge_report *report, uint32_t function);

/* Whether a row's total and durations are sampled. They are the subject's, if there is one. */
bool luge_report_is_sampled(const struct luge_report *report, uint32_t function);

static inline const struct luge_sampling_summary *
luge_report_sampling(const struct luge_report *report)
{
	return &report->session.recording.sampling;
}

/* A percentage, which is absent if the whole is 0. */
void luge_report_share_cell(struct luge_table *table, uint64_t part, uint64_t whole);

/* In text, a heading such as "Calls of parse", which names what the operand matched. */
void luge_report_add_subject(struct luge_report *report, struct luge_target *target,
			     const char *what);

/* The fields that JSON begins with. They follow the subject, if there is one. */
void luge_report_add_fields(struct luge_report *report);

/* Makes text show the source if asked, the module if there are several, and what else fits. */
void luge_report_choose_columns(const struct luge_report *report, struct luge_table *table);

/* Adds the table in every format, with those columns. `key` names its array in JSON. */
void luge_report_add_table(struct luge_report *report, const char *key, struct luge_table table);

/* The remark that ends a text report. It says how to read its times. */
void luge_report_add_closing(struct luge_report *report, uint64_t rows_left_out);
