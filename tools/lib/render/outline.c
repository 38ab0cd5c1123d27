/*
 * A document's text as data, for the script of a page to lay out: command/page/outline.js reads it.
 * It is a JSON array with an object for each node. Tables have their keyed columns too. Rows and
 * sections that would make the page too large are counted instead of written.
 */
#include "lib/render/outline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/render/abridge.h"
#include "lib/render/formats.h"
#include "lib/util/escape.h"

struct outline {
	struct luge_rendering *rendering;
	long end;           /* the offset from which no row is written */
	uint64_t rows;      /* of the table that is being written */
	uint64_t rows_left; /* likewise */
};

/* Frees the text. */
static void put_taken(FILE *out, char *text)
{
	luge_put_json(out, text);
	free(text);
}

static void put_name(FILE *out, const char *name)
{
	put_taken(out, luge_abridge_name(name));
}

static void put_member(FILE *out, const char *key, const char *text)
{
	if (!text)
		return;
	fprintf(out, ",\"%s\":", key);
	luge_put_json(out, text);
}

static const char *title_of(const struct luge_table *table, size_t c)
{
	return table->hidden >> c & 1 ? NULL : table->columns[c].title;
}

static void put_columns(FILE *out, const struct luge_table *table)
{
	static const char *const types[] = {
		[LUGE_CELL_TEXT] = "text",         [LUGE_CELL_NAME] = "name",
		[LUGE_CELL_NUMBER] = "number",     [LUGE_CELL_COUNT] = "count",
		[LUGE_CELL_DURATION] = "duration", [LUGE_CELL_PERCENT] = "percent",
		[LUGE_CELL_FLAG] = "flag",
	};

	for (size_t c = 0; c < table->column_count; c++) {
		fprintf(out, "%s{\"type\":\"%s\"", c ? "," : "", types[table->columns[c].type]);
		put_member(out, "key", table->columns[c].key);
		put_member(out, "title", title_of(table, c));
		fputc('}', out);
	}
}

/* Returns NULL if the cell is absent, or is a figure. */
static const char *text_of(const struct luge_table *table, const struct luge_cell *row, size_t c)
{
	if (!row[c].present || !luge_cell_is_text(table->columns[c].type))
		return NULL;
	return row[c].is_shared ? row[c].shared : table->texts.items + row[c].offset;
}

/* A row has its function's name several times. A repeat is the number of the first column. */
static void put_value(struct outline *outline, const struct luge_table *table,
		      const struct luge_cell *row, size_t c)
{
	const char *text = text_of(table, row, c);

	for (size_t earlier = 0; text && earlier < c; earlier++) {
		const char *other = text_of(table, row, earlier);

		if (other && !strcmp(other, text)) {
			fprintf(outline->rendering->out, "%zu", earlier);
			return;
		}
	}
	if (row[c].present)
		luge_render_exact(outline->rendering, table, &row[c], table->columns[c].type,
				  put_name);
	else
		fputs("null", outline->rendering->out);
}

/* A cell is its value, or else an array of that, its marks and its indent. */
static void put_cell(struct outline *outline, const struct luge_table *table,
		     const struct luge_cell *row, size_t c)
{
	const struct luge_cell *cell = &row[c];
	bool is_plain = !cell->is_rough && !cell->is_lower_bound && !cell->indent;
	FILE *out = outline->rendering->out;

	if (!is_plain)
		fputc('[', out);
	put_value(outline, table, row, c);
	if (!is_plain)
		fprintf(out, ",\"%s%s\",%u]", cell->is_lower_bound ? LUGE_LOWER_BOUND_MARK : "",
			cell->is_rough ? LUGE_ROUGH_MARK : "", cell->indent);
}

static void put_row(void *state, const struct luge_table *table, const struct luge_cell *row)
{
	struct outline *outline = state;
	FILE *out = outline->rendering->out;

	if (outline->rows_left || ftell(out) >= outline->end) {
		outline->rows_left++;
		return;
	}
	fputs(outline->rows++ ? ",\n[" : "\n[", out);
	for (size_t c = 0; c < table->column_count; c++) {
		if (c)
			fputc(',', out);
		put_cell(outline, table, row, c);
	}
	fputc(']', out);
}

static void put_table(struct outline *outline, const struct luge_node *node)
{
	FILE *out = outline->rendering->out;

	outline->rows = outline->rows_left = 0;
	fputs("{\"kind\":\"table\"", out);
	put_member(out, "key", node->key);
	fputs(",\"columns\":[", out);
	put_columns(out, node->table);
	fputs("],\"rows\":[", out);
	luge_table_visit(node->table, put_row, outline);
	fprintf(out, "],\"leftOut\":%" PRIu64 "},\n", outline->rows_left);
}

static void put_words(FILE *out, const struct luge_node *node)
{
	static const char *const kinds[] = {
		[LUGE_NODE_HEADING] = "heading", [LUGE_NODE_PARAGRAPH] = "paragraph",
		[LUGE_NODE_REMARK] = "remark",   [LUGE_NODE_LINE] = "line",
		[LUGE_NODE_SPAN] = "span",
	};
	static const char *const styles[] = {
		[LUGE_STYLE_BOLD] = "bold",     [LUGE_STYLE_DIM] = "dim",
		[LUGE_STYLE_RED] = "red",       [LUGE_STYLE_GREEN] = "green",
		[LUGE_STYLE_YELLOW] = "yellow",
	};
	bool is_name = node->kind == LUGE_NODE_NAME;

	fprintf(out, "{\"kind\":\"%s\"", is_name ? "span" : kinds[node->kind]);
	put_member(out, "style", is_name ? "name" : styles[node->style]);
	fputs(",\"text\":", out);
	put_taken(out, is_name ? luge_abridge_name(node->text) : luge_abridge_text(node->text));
	fputs("},\n", out);
}

static void put_node(void *state, const struct luge_node *node)
{
	struct outline *outline = state;

	if (node->kind == LUGE_NODE_TABLE)
		put_table(outline, node);
	else if (node->kind != LUGE_NODE_GAP)
		put_words(outline->rendering->out, node);
}

/* Each section's tables get an equal share of the room that is left. */
static void put_sections(struct outline *outline, const struct luge_node *node)
{
	size_t count = LUGE_MIN(node->sections.count, LUGE_OUTLINE_MAX_SECTIONS), written = 0;
	FILE *out = outline->rendering->out;
	long end = outline->end;

	for (long at; written < count && (at = ftell(out)) < end; written++) {
		struct luge_document section = {0};

		outline->end = at + (end - at) / (long)(count - written);
		node->sections.add(node->sections.context, written, &section);
		fputs("{\"kind\":\"section\"},\n", out);
		luge_document_visit(&section, LUGE_FORMAT_TEXT, put_node, outline);
		luge_document_release(&section);
	}
	outline->end = end;
	fprintf(out, "{\"kind\":\"sections\",\"leftOut\":%zu},\n", node->sections.count - written);
}

void luge_render_outline(struct luge_rendering *rendering, const struct luge_document *document)
{
	struct outline outline = {.rendering = rendering,
				  .end = ftell(rendering->out) + LUGE_OUTLINE_MAX_BYTES};

	fputc('[', rendering->out);
	for (size_t n = 0; n < document->nodes.count; n++) {
		const struct luge_node *node = &document->nodes.items[n];

		if (!(node->formats & LUGE_IN_TEXT))
			continue;
		if (node->kind == LUGE_NODE_SECTIONS)
			put_sections(&outline, node);
		else
			put_node(&outline, node);
	}
	fputs("{\"kind\":\"end\"}]\n", rendering->out);
}
