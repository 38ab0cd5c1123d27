/* Rows of typed cells, printed as aligned text, JSON or CSV. */
#pragma once

#include "lib/render/json.h"
#include "lib/util/array.h"

/* In the order of LUGE_FORMAT_CHOICES. */
enum luge_format {
	LUGE_FORMAT_TEXT,
	LUGE_FORMAT_JSON,
	LUGE_FORMAT_CSV,
};

#define LUGE_FORMAT_CHOICES "text|json|csv"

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
	bool present;    /* if not: null, an empty field, or a dash */
	uint64_t number; /* for a name, its indent */
	double percent;
	char *text;
};

/* Set the columns, and zero the rest. A table has at most 64 columns, and one for names. */
struct luge_table {
	const struct luge_table_column *columns;
	size_t column_count;
	LUGE_ARRAY(struct luge_cell) cells;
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
/* A name that text indents by this many columns. */
void luge_table_indented(struct luge_table *table, const char *name, size_t indent);
void luge_table_number(struct luge_table *table, uint64_t number);
void luge_table_percent(struct luge_table *table, double percent);
void luge_table_absent(struct luge_table *table);
/* The cell is absent unless the number is known. */
void luge_table_number_if(struct luge_table *table, bool is_known, uint64_t number);

/* Leaves the column with this title out of text. */
void luge_table_hide(struct luge_table *table, const char *title);

/* The same for every column of durations. */
void luge_table_hide_durations(struct luge_table *table);

void luge_table_print_text(const struct luge_table *table);
void luge_table_print_csv(const struct luge_table *table);
/* As an array of objects. */
void luge_table_print_json(const struct luge_table *table, struct luge_json *json, const char *key);
/* As members of the object that is open. */
void luge_table_print_json_row(const struct luge_table *table, struct luge_json *json, size_t row);

/* Drops the rows. */
void luge_table_release(struct luge_table *table);
