#include "lib/render/text_table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/human.h"

enum {
	MAX_TABLE_COLUMNS = 64,
	GAP_COLUMNS = 2,
	TEXT_MAX_COLUMNS = 28,  /* on a terminal, so that one long module leaves room for names */
	NAME_ROOM_PERCENT = 40, /* of the terminal; spare columns go until names have this much */
	RECENT_FIGURE_BITS = 12,
	MAX_MARKS = 2,
};

/* Formatting is most of a row's cost, and the rows of a large table repeat their figures. */
struct luge_recent_figure {
	uint64_t bits; /* of a number or a percentage */
	enum luge_cell_type type;
	uint32_t length;
	char text[MAX_MARKS + sizeof(struct luge_figure)]; /* it leaves room for the marks */
};

struct layout {
	struct luge_text_page *page;
	/* The indexes of the columns that are shown, with the name last. */
	uint8_t shown[MAX_TABLE_COLUMNS];
	size_t shown_count;
	size_t widths[MAX_TABLE_COLUMNS]; /* by index */
	/* The most that a text and a name may take; SIZE_MAX for no limit. */
	size_t text_columns;
	size_t name_columns;
	size_t deepest_indent;
};

void luge_text_page_init(struct luge_text_page *page, struct luge_rendering *rendering)
{
	*page = (struct luge_text_page){
		.rendering = rendering,
		.columns = rendering->out == stdout ? luge_terminal_columns() : SIZE_MAX,
		.figures = luge_xcalloc((size_t)1 << RECENT_FIGURE_BITS, sizeof(*page->figures)),
	};
}

void luge_text_page_release(struct luge_text_page *page)
{
	free(page->figures);
	free(page->fitted);
}

void luge_text_style(const struct luge_text_page *page, enum luge_style style)
{
	if (page->rendering->out == stdout)
		fputs(luge_style(style), stdout);
}

static struct luge_figure figure_of(const struct luge_cell *cell, enum luge_cell_type type)
{
	struct luge_figure figure;

	if (type == LUGE_CELL_COUNT)
		return luge_human_count(cell->number);
	if (type == LUGE_CELL_DURATION)
		return luge_human_duration(cell->number);
	if (type == LUGE_CELL_PERCENT)
		snprintf(figure.text, sizeof(figure.text), "%.1f%%", cell->percent);
	else if (type == LUGE_CELL_FLAG)
		snprintf(figure.text, sizeof(figure.text), "%s", cell->number ? "yes" : "no");
	else
		snprintf(figure.text, sizeof(figure.text), "%" PRIu64, cell->number);
	return figure;
}

static struct luge_spelling spell_figure(struct luge_text_page *page, const struct luge_cell *cell,
					 enum luge_cell_type type)
{
	struct luge_recent_figure *recent =
		&page->figures[luge_hash(cell->number, RECENT_FIGURE_BITS) ^ type];
	char *figure = recent->text + MAX_MARKS, *start = figure;
	size_t length;

	if (!recent->length || recent->bits != cell->number || recent->type != type) {
		*recent = (struct luge_recent_figure){.bits = cell->number, .type = type};
		recent->length = (uint32_t)(stpcpy(figure, figure_of(cell, type).text) - figure);
	}
	if (cell->is_rough)
		*--start = LUGE_ROUGH_MARK[0];
	if (cell->is_lower_bound)
		*--start = LUGE_LOWER_BOUND_MARK[0];
	length = (size_t)(figure - start) + recent->length;
	return (struct luge_spelling){start, length, length};
}

static struct luge_spelling spell_text(struct luge_text_page *page, const char *text,
				       size_t columns)
{
	size_t length = 0;

	/* Printable ASCII that fits is its own spelling. */
	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	if (!text[length] && length <= columns)
		return (struct luge_spelling){text, length, length};
	free(page->fitted);
	page->fitted = luge_fit_name(text, columns);
	return (struct luge_spelling){page->fitted, strlen(page->fitted),
				      luge_text_columns(page->fitted)};
}

/* Without its indent. `row` is NULL for the title. The result holds until the next call. */
static struct luge_spelling spell(const struct layout *layout, const struct luge_table *table,
				  const struct luge_cell *row, size_t c)
{
	enum luge_cell_type type = table->columns[c].type;
	size_t columns = type == LUGE_CELL_NAME ? layout->name_columns : layout->text_columns;
	struct luge_text_page *page = layout->page;

	if (!row || !row[c].present)
		return spell_text(page, row ? "-" : table->columns[c].title, SIZE_MAX);
	if (!luge_cell_is_text(type))
		return spell_figure(page, &row[c], type);
	if (columns != SIZE_MAX)
		columns -= LUGE_MIN(columns, row[c].indent);
	if (row[c].is_shared)
		return luge_spellings_fitted(&page->rendering->spellings, row[c].shared, columns);
	return spell_text(page, table->texts.items + row[c].offset, columns);
}

static void measure_row(void *state, const struct luge_table *table, const struct luge_cell *row)
{
	struct layout *layout = state;

	for (size_t i = 0; i < layout->shown_count; i++) {
		size_t c = layout->shown[i];
		size_t width = spell(layout, table, row, c).columns + (row ? row[c].indent : 0);

		layout->widths[c] = LUGE_MAX(layout->widths[c], width);
		layout->deepest_indent = LUGE_MAX(layout->deepest_indent, row ? row[c].indent : 0);
	}
}

static void show_columns(struct layout *layout, const struct luge_table *table, uint64_t hidden)
{
	layout->shown_count = 0;
	for (int wants_name = 0; wants_name <= 1; wants_name++) {
		for (size_t c = 0; c < table->column_count; c++) {
			if (table->columns[c].title && !(hidden >> c & 1) &&
			    (table->columns[c].type == LUGE_CELL_NAME) == wants_name)
				layout->shown[layout->shown_count++] = (uint8_t)c;
		}
	}
}

/* Drops spare columns until names have room, and gives them the rest of the terminal. */
static void fit_terminal(struct layout *layout, const struct luge_table *table)
{
	size_t terminal = layout->page->columns;
	uint64_t hidden = table->hidden;

	for (const char *const *spare = table->spare_titles;; spare++) {
		size_t used = 0, name_room = 0;

		for (size_t i = 0; i < layout->shown_count; i++) {
			size_t width = layout->widths[layout->shown[i]];

			if (table->columns[layout->shown[i]].type == LUGE_CELL_NAME)
				name_room =
					LUGE_MIN(width, layout->deepest_indent +
								terminal * NAME_ROOM_PERCENT / 100);
			else
				used += width + GAP_COLUMNS;
		}
		layout->name_columns = terminal - LUGE_MIN(terminal, used);
		if (!spare || !*spare || used + name_room <= terminal)
			return;
		if (!table->kept_title || strcmp(*spare, table->kept_title) != 0)
			hidden |= luge_table_columns_titled(table, *spare);
		show_columns(layout, table, hidden);
	}
}

/* Padding is held back until something follows it, so that no line ends in spaces. */
static void put_cells(const struct layout *layout, const struct luge_table *table,
		      const struct luge_cell *row)
{
	FILE *out = layout->page->rendering->out;
	size_t owed = 0;

	for (size_t i = 0; i < layout->shown_count; i++) {
		size_t c = layout->shown[i];
		enum luge_cell_type type = table->columns[c].type;
		struct luge_spelling cell = spell(layout, table, row, c);
		size_t indent = row ? row[c].indent : 0;
		size_t padding = type == LUGE_CELL_NAME ? 0 : layout->widths[c] - cell.columns;

		owed += luge_cell_is_text(type) ? indent : padding;
		for (; owed && (cell.bytes || indent); owed--)
			putc_unlocked(' ', out);
		fwrite_unlocked(cell.text, 1, cell.bytes, out);
		owed += GAP_COLUMNS + (luge_cell_is_text(type) ? padding : 0);
	}
}

static void put_row(void *state, const struct luge_table *table, const struct luge_cell *row)
{
	const struct layout *layout = state;

	put_cells(layout, table, row);
	putc_unlocked('\n', layout->page->rendering->out);
}

void luge_text_table_put(struct luge_text_page *page, const struct luge_table *table)
{
	bool is_terminal = page->columns != SIZE_MAX;
	struct layout layout = {.page = page,
				.text_columns = is_terminal ? TEXT_MAX_COLUMNS : SIZE_MAX,
				.name_columns = SIZE_MAX};

	show_columns(&layout, table, table->hidden);
	measure_row(&layout, table, NULL);
	luge_table_visit(table, measure_row, &layout);
	if (is_terminal)
		fit_terminal(&layout, table);
	luge_text_style(page, LUGE_STYLE_BOLD);
	put_cells(&layout, table, NULL);
	luge_text_style(page, LUGE_STYLE_PLAIN);
	fputc('\n', page->rendering->out);
	luge_table_visit(table, put_row, &layout);
}
