#include "lib/render/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/render/terminal.h"
#include "lib/util/escape.h"
#include "lib/util/human.h"

enum {
	GAP_COLUMNS = 2,
	TEXT_MAX_COLUMNS = 28,  /* on a terminal, so that one long module leaves room for names */
	NAME_ROOM_PERCENT = 40, /* of the terminal; spare columns go until names have this much */
};

void luge_table_text(struct luge_table *table, const char *text)
{
	*LUGE_PUSH(&table->cells) =
		(struct luge_cell){.present = text, .text = text ? luge_xstrdup(text) : NULL};
}

void luge_table_indented(struct luge_table *table, const char *name, size_t indent)
{
	luge_table_text(table, name);
	table->cells.items[table->cells.count - 1].number = indent;
}

void luge_table_number(struct luge_table *table, uint64_t number)
{
	*LUGE_PUSH(&table->cells) = (struct luge_cell){.present = true, .number = number};
}

void luge_table_percent(struct luge_table *table, double percent)
{
	*LUGE_PUSH(&table->cells) = (struct luge_cell){.present = true, .percent = percent};
}

void luge_table_absent(struct luge_table *table)
{
	luge_table_text(table, NULL);
}

void luge_table_number_if(struct luge_table *table, bool is_known, uint64_t number)
{
	if (is_known)
		luge_table_number(table, number);
	else
		luge_table_absent(table);
}

static bool has_title(const struct luge_table_column *column, const char *title)
{
	return column->title && !strcmp(column->title, title);
}

void luge_table_hide_durations(struct luge_table *table)
{
	for (size_t i = 0; i < table->column_count; i++) {
		if (table->columns[i].type == LUGE_CELL_DURATION)
			table->hidden |= UINT64_C(1) << i;
	}
}

void luge_table_hide(struct luge_table *table, const char *title)
{
	for (size_t c = 0; c < table->column_count; c++)
		table->hidden |= (uint64_t)has_title(&table->columns[c], title) << c;
}

static bool is_text(enum luge_cell_type type)
{
	return type == LUGE_CELL_TEXT || type == LUGE_CELL_NAME;
}

/* A present cell that is not text, as a program would read it. */
static struct luge_figure exact(const struct luge_cell *cell, enum luge_cell_type type)
{
	struct luge_figure figure;

	if (type == LUGE_CELL_FLAG)
		snprintf(figure.text, sizeof(figure.text), "%s", cell->number ? "true" : "false");
	else if (type == LUGE_CELL_PERCENT)
		snprintf(figure.text, sizeof(figure.text), "%.2f", cell->percent);
	else
		snprintf(figure.text, sizeof(figure.text), "%llu",
			 (unsigned long long)cell->number);
	return figure;
}

static char *indented_name(const struct luge_cell *cell, size_t columns)
{
	size_t indent = (size_t)cell->number;
	char *name = luge_fit_name(cell->text, columns - LUGE_MIN(columns, indent));
	char *text = luge_xasprintf("%*s%s", (int)indent, "", name);

	free(name);
	return text;
}

static char *readable(const struct luge_cell *cell, enum luge_cell_type type, size_t columns)
{
	if (!cell->present)
		return luge_xstrdup("-");
	switch (type) {
	case LUGE_CELL_TEXT:
		return luge_fit_name(cell->text, columns);
	case LUGE_CELL_NAME:
		return indented_name(cell, columns);
	case LUGE_CELL_COUNT:
		return luge_xstrdup(luge_human_count(cell->number).text);
	case LUGE_CELL_DURATION:
		return luge_xstrdup(luge_human_duration(cell->number).text);
	case LUGE_CELL_PERCENT:
		return luge_xasprintf("%.1f%%", cell->percent);
	case LUGE_CELL_FLAG:
		return luge_xstrdup(cell->number ? "yes" : "no");
	default:
		return luge_xstrdup(exact(cell, type).text);
	}
}

struct layout {
	size_t *widths; /* 0 for a column that is not shown */
	size_t text_columns;
	size_t name_columns;
};

static size_t widest_cell(const struct luge_table *table, size_t column, size_t limit)
{
	size_t width = luge_text_columns(table->columns[column].title);

	for (size_t i = column; i < table->cells.count; i += table->column_count) {
		char *text = readable(&table->cells.items[i], table->columns[column].type, limit);
		size_t columns = luge_text_columns(text);

		width = LUGE_MAX(width, columns);
		free(text);
	}
	return width;
}

/* Returns how many of the terminal's columns that frees. */
static size_t drop_column(const struct luge_table *table, struct layout *layout, const char *title)
{
	size_t freed = 0;

	if (table->kept_title && !strcmp(title, table->kept_title))
		return 0;
	for (size_t c = 0; c < table->column_count; c++) {
		if (layout->widths[c] && has_title(&table->columns[c], title)) {
			freed += layout->widths[c] + GAP_COLUMNS;
			layout->widths[c] = 0;
		}
	}
	return freed;
}

static struct layout lay_out(const struct luge_table *table)
{
	size_t terminal = luge_terminal_columns();
	struct layout layout = {.widths = luge_xcalloc(table->column_count, sizeof(size_t)),
				.text_columns = terminal == SIZE_MAX ? SIZE_MAX : TEXT_MAX_COLUMNS};
	size_t name_room = 0;
	size_t used = 0;

	for (size_t c = 0; c < table->column_count; c++) {
		if (!table->columns[c].title || table->hidden >> c & 1)
			continue;
		if (table->columns[c].type == LUGE_CELL_NAME) {
			name_room = layout.widths[c] = widest_cell(table, c, SIZE_MAX);
		} else {
			layout.widths[c] = widest_cell(table, c, layout.text_columns);
			used += layout.widths[c] + GAP_COLUMNS;
		}
	}
	if (terminal != SIZE_MAX)
		name_room = LUGE_MIN(name_room, terminal * NAME_ROOM_PERCENT / 100);
	for (const char *const *title = table->spare_titles;
	     title && *title && used + name_room > terminal; title++)
		used -= drop_column(table, &layout, *title);
	layout.name_columns = terminal - LUGE_MIN(terminal, used);
	return layout;
}

/* `row` is NULL for the titles. Padding is held back, so that no line ends in spaces. */
static void print_text_row(const struct luge_table *table, const struct layout *layout,
			   const struct luge_cell *row)
{
	size_t owed = 0;

	for (size_t i = 0; i < 2 * table->column_count; i++) {
		size_t c = i % table->column_count;
		const struct luge_table_column *column = &table->columns[c];
		bool is_name = column->type == LUGE_CELL_NAME;
		size_t padding;
		char *text;

		if (!layout->widths[c] || is_name != (i >= table->column_count))
			continue;
		text = row ? readable(&row[c], column->type,
				      is_name ? layout->name_columns : layout->text_columns)
			   : luge_xstrdup(column->title);
		padding = is_name ? 0 : layout->widths[c] - luge_text_columns(text);
		owed += is_text(column->type) ? 0 : padding;
		if (*text) {
			printf("%*s%s", (int)owed, "", text);
			owed = 0;
		}
		owed += GAP_COLUMNS + (is_text(column->type) ? padding : 0);
		free(text);
	}
}

void luge_table_print_text(const struct luge_table *table)
{
	struct layout layout = lay_out(table);

	fputs(luge_style(LUGE_STYLE_BOLD), stdout);
	print_text_row(table, &layout, NULL);
	puts(luge_style(LUGE_STYLE_PLAIN));
	for (size_t i = 0; i < table->cells.count; i += table->column_count) {
		print_text_row(table, &layout, &table->cells.items[i]);
		putchar('\n');
	}
	free(layout.widths);
}

static void print_csv_row(const struct luge_table *table, const struct luge_cell *row)
{
	const char *separator = "";

	for (size_t c = 0; c < table->column_count; c++) {
		const struct luge_table_column *column = &table->columns[c];

		if (!column->key)
			continue;
		fputs(separator, stdout);
		separator = ",";
		if (!row)
			fputs(column->key, stdout);
		else if (row[c].present && is_text(column->type))
			luge_put_csv(stdout, row[c].text);
		else if (row[c].present)
			fputs(exact(&row[c], column->type).text, stdout);
	}
	putchar('\n');
}

void luge_table_print_csv(const struct luge_table *table)
{
	print_csv_row(table, NULL);
	for (size_t i = 0; i < table->cells.count; i += table->column_count)
		print_csv_row(table, &table->cells.items[i]);
}

void luge_table_print_json_row(const struct luge_table *table, struct luge_json *json, size_t row)
{
	for (size_t c = 0; c < table->column_count; c++) {
		const struct luge_table_column *column = &table->columns[c];
		const struct luge_cell *cell = &table->cells.items[row * table->column_count + c];

		if (column->key && (!cell->present || is_text(column->type)))
			luge_json_text(json, column->key, cell->text);
		else if (column->key)
			luge_json_raw(json, column->key, exact(cell, column->type).text);
	}
}

void luge_table_print_json(const struct luge_table *table, struct luge_json *json, const char *key)
{
	luge_json_open(json, key, '[');
	for (size_t row = 0; row * table->column_count < table->cells.count; row++) {
		luge_json_open(json, NULL, '{');
		luge_table_print_json_row(table, json, row);
		luge_json_close(json, '}');
	}
	luge_json_close(json, ']');
}

void luge_table_release(struct luge_table *table)
{
	for (size_t i = 0; i < table->cells.count; i++)
		free(table->cells.items[i].text);
	free(table->cells.items);
	memset(&table->cells, 0, sizeof(table->cells));
}
