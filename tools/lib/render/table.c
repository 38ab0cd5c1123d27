#include "lib/render/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SHORT_TEXT_BYTES = 1024 /* a longer text is formatted twice */
};

/* Adds a cell, and returns the room for its text. */
static char *add_text(struct luge_table *table, size_t bytes)
{
	size_t offset = table->texts.count;

	*LUGE_PUSH(&table->cells) = (struct luge_cell){.present = true, .offset = offset};
	LUGE_RESERVE(&table->texts, offset + bytes);
	table->texts.count += bytes;
	return table->texts.items + offset;
}

void luge_table_text(struct luge_table *table, const char *text)
{
	size_t bytes = text ? strlen(text) + 1 : 0;

	if (text)
		memcpy(add_text(table, bytes), text, bytes);
	else
		luge_table_absent(table);
}

void luge_table_printf(struct luge_table *table, const char *format, ...)
{
	char text[SHORT_TEXT_BYTES];
	va_list arguments;
	size_t bytes;
	char *room;

	va_start(arguments, format);
	bytes = (size_t)vsnprintf(text, sizeof(text), format, arguments) + 1;
	va_end(arguments);
	if (!bytes)
		luge_fail_out_of_memory();
	room = add_text(table, bytes);
	va_start(arguments, format);
	if (bytes <= sizeof(text))
		memcpy(room, text, bytes);
	else
		vsnprintf(room, bytes, format, arguments);
	va_end(arguments);
}

void luge_table_shared_text(struct luge_table *table, const char *text)
{
	*LUGE_PUSH(&table->cells) =
		(struct luge_cell){.present = text, .is_shared = true, .shared = text};
}

void luge_table_number(struct luge_table *table, uint64_t number)
{
	luge_table_number_if(table, true, number);
}

void luge_table_percent(struct luge_table *table, double percent)
{
	*LUGE_PUSH(&table->cells) = (struct luge_cell){.present = true, .percent = percent};
}

void luge_table_absent(struct luge_table *table)
{
	luge_table_number_if(table, false, 0);
}

void luge_table_number_if(struct luge_table *table, bool is_known, uint64_t number)
{
	*LUGE_PUSH(&table->cells) = (struct luge_cell){.present = is_known, .number = number};
}

void luge_table_indent(struct luge_table *table, size_t columns)
{
	table->cells.items[table->cells.count - 1].indent = (uint32_t)columns;
}

void luge_table_mark_rough(struct luge_table *table)
{
	table->cells.items[table->cells.count - 1].is_rough = true;
}

void luge_table_mark_lower_bound(struct luge_table *table)
{
	table->cells.items[table->cells.count - 1].is_lower_bound = true;
}

uint64_t luge_table_columns_titled(const struct luge_table *table, const char *title)
{
	uint64_t columns = 0;

	for (size_t c = 0; c < table->column_count; c++) {
		if (table->columns[c].title && !strcmp(table->columns[c].title, title))
			columns |= UINT64_C(1) << c;
	}
	return columns;
}

void luge_table_hide(struct luge_table *table, const char *title)
{
	table->hidden |= luge_table_columns_titled(table, title);
}

void luge_table_hide_durations(struct luge_table *table)
{
	for (size_t c = 0; c < table->column_count; c++) {
		if (table->columns[c].type == LUGE_CELL_DURATION)
			table->hidden |= UINT64_C(1) << c;
	}
}

static void visit_stored(const struct luge_table *table, luge_row_visitor *visit, void *state)
{
	for (size_t i = 0; i < table->cells.count; i += table->column_count)
		visit(state, table, &table->cells.items[i]);
}

void luge_table_visit(const struct luge_table *table, luge_row_visitor *visit, void *state)
{
	struct luge_table batch = {.columns = table->columns, .column_count = table->column_count};
	size_t cursor = 0;

	visit_stored(table, visit, state);
	while (table->next_rows && table->next_rows(table->context, &cursor, &batch)) {
		visit_stored(&batch, visit, state);
		batch.cells.count = batch.texts.count = 0;
	}
	luge_table_release(&batch);
}

void luge_table_release(struct luge_table *table)
{
	free(table->cells.items);
	free(table->texts.items);
}
