#include "ui/table.h"

#include <stdio.h>
#include <stdlib.h>

#include "ui/escape.h"
#include "ui/human.h"
#include "ui/terminal.h"

enum {
	GAP_COLUMNS = 2,
	TEXT_MAX_COLUMNS = 28, /* on a terminal, so that one long module leaves room for names */
};

void luge_table_text(struct luge_table *table, const char *text)
{
	*LUGE_PUSH(&table->cells) =
		(struct luge_cell){.present = text, .text = text ? luge_copy(text) : NULL};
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

static char *readable(const struct luge_cell *cell, enum luge_cell_type type, size_t columns)
{
	if (!cell->present)
		return luge_copy("-");
	switch (type) {
	case LUGE_CELL_TEXT:
	case LUGE_CELL_NAME:
		return luge_fit_name(cell->text, columns);
	case LUGE_CELL_COUNT:
		return luge_copy(luge_human_count(cell->number).text);
	case LUGE_CELL_DURATION:
		return luge_copy(luge_human_duration(cell->number).text);
	case LUGE_CELL_PERCENT:
		return luge_print("%.1f%%", cell->percent);
	case LUGE_CELL_FLAG:
		return luge_copy(cell->number ? "yes" : "no");
	default:
		return luge_copy(exact(cell, type).text);
	}
}

struct layout {
	size_t *widths;
	size_t text_columns;
	size_t name_columns;
};

static struct layout lay_out(const struct luge_table *table)
{
	size_t terminal = luge_terminal_columns();
	struct layout layout = {.widths = luge_new(table->column_count, sizeof(size_t)),
				.text_columns = terminal == SIZE_MAX ? SIZE_MAX : TEXT_MAX_COLUMNS};
	size_t used = 0;

	for (size_t c = 0; c < table->column_count; c++) {
		const struct luge_table_column *column = &table->columns[c];

		if (!column->title || column->type == LUGE_CELL_NAME)
			continue;
		layout.widths[c] = luge_text_columns(column->title);
		for (size_t i = c; i < table->cells.count; i += table->column_count) {
			char *text =
				readable(&table->cells.items[i], column->type, layout.text_columns);

			layout.widths[c] = LUGE_MAX(layout.widths[c], luge_text_columns(text));
			free(text);
		}
		used += layout.widths[c] + GAP_COLUMNS;
	}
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

		if (!column->title || is_name != (i >= table->column_count))
			continue;
		text = row ? readable(&row[c], column->type,
				      is_name ? layout->name_columns : layout->text_columns)
			   : luge_copy(column->title);
		padding = is_name ? 0 : layout->widths[c] - luge_text_columns(text);
		printf("%*s%s", (int)(owed + (is_text(column->type) ? 0 : padding)), "", text);
		owed = GAP_COLUMNS + (is_text(column->type) ? padding : 0);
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
	*table =
		(struct luge_table){.columns = table->columns, .column_count = table->column_count};
}
