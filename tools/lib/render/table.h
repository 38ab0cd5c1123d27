/* Rows of typed cells, for a document. */
#pragma once

#include "lib/util/array.h"

/* Each is one character. */
#define LUGE_ROUGH_MARK "~"
#define LUGE_LOWER_BOUND_MARK ">"

enum luge_cell_type {
	LUGE_CELL_TEXT,
	LUGE_CELL_NAME, /* text that is shortened to fit the terminal; in text it comes last */
	LUGE_CELL_NUMBER,
	LUGE_CELL_COUNT, /* a number that text prints with separators */
	LUGE_CELL_DURATION,
	LUGE_CELL_PERCENT,
	LUGE_CELL_FLAG,
};

struct luge_table_column {
	const char *key;   /* in JSON and CSV; NULL leaves the column out of them */
	const char *title; /* in text; likewise */
	enum luge_cell_type type;
};

struct luge_cell {
	bool present;        /* if not: null, an empty field, or a dash */
	bool is_shared;      /* its text is `shared`, and not at `offset` in the table's texts */
	bool is_rough;       /* text puts LUGE_ROUGH_MARK before the figure */
	bool is_lower_bound; /* and LUGE_LOWER_BOUND_MARK before that */
	uint32_t indent;
	union {
		uint64_t number;
		double percent;
		const char *shared;
		size_t offset;
	};
};

/* Set the columns, and zero the rest. A table has at most 64 columns, and one for names. */
struct luge_table {
	const struct luge_table_column *columns;
	size_t column_count;
	LUGE_ARRAY(struct luge_cell) cells;
	LUGE_ARRAY(char) texts;
	/*
	 * Optional, in place of stored cells: adds the next rows, however few, to an empty table,
	 * or returns false at the end. The cursor is its own to move, and is 0 at the start of each
	 * pass. Text makes two passes, the first to measure the columns.
	 */
	bool (*next_rows)(void *context, size_t *cursor, struct luge_table *table);
	void *context;
	/*
	 * Optional, and ended by NULL: the titles of the columns that a narrow terminal goes
	 * without, least useful first, so that names have room.
	 */
	const char *const *spare_titles;
	const char *kept_title; /* optional: one of those that stays after all */
	uint64_t hidden;        /* a bit for each column that text leaves out */
};

#define LUGE_TABLE_OF(list) \
	((struct luge_table){.columns = (list), .column_count = LUGE_COUNT_OF(list)})

/* Cells are added row by row, one for every column. Text is copied, and NULL is absent. */
void luge_table_text(struct luge_table *table, const char *text);
void luge_table_printf(struct luge_table *table, const char *format, ...) LUGE_PRINTF(2, 3);
/*
 * Text that many rows may have, and that stays unchanged until the document has been rendered. It
 * is not copied, and it is escaped and measured only once.
 */
void luge_table_shared_text(struct luge_table *table, const char *text);
void luge_table_number(struct luge_table *table, uint64_t number);
void luge_table_percent(struct luge_table *table, double percent);
void luge_table_absent(struct luge_table *table);
/* The cell is absent unless the number is known. */
void luge_table_number_if(struct luge_table *table, bool is_known, uint64_t number);

/* Makes text indent the latest cell, which is a name, by this many columns. */
void luge_table_indent(struct luge_table *table, size_t columns);

/* Makes text mark the latest cell, which is a figure, as no more than a rough one. */
void luge_table_mark_rough(struct luge_table *table);

/* Makes text mark the latest cell, which is a figure, as the least that it can be. */
void luge_table_mark_lower_bound(struct luge_table *table);

/* Leaves the column with this title out of text. */
void luge_table_hide(struct luge_table *table, const char *title);

/* The same for every column of durations. */
void luge_table_hide_durations(struct luge_table *table);

/* For a table that no document has taken. */
void luge_table_release(struct luge_table *table);

/* The rest is for the renderers. */

/* A row lasts only until its visit returns. `table` is the one that holds its texts. */
typedef void luge_row_visitor(void *state, const struct luge_table *table,
			      const struct luge_cell *row);
void luge_table_visit(const struct luge_table *table, luge_row_visitor *visit, void *state);

/* A bit for each. */
uint64_t luge_table_columns_titled(const struct luge_table *table, const char *title);

static inline bool luge_cell_is_text(enum luge_cell_type type)
{
	return type == LUGE_CELL_TEXT || type == LUGE_CELL_NAME;
}
