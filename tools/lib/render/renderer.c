#include "lib/render/renderer.h"

static bool is_in(const struct luge_node *node, enum luge_format format)
{
	return node->formats >> format & 1;
}

static void visit_sections(const struct luge_node *node, enum luge_format format,
			   luge_node_visitor *visit, void *state)
{
	for (size_t i = 0; i < node->sections.count; i++) {
		struct luge_document section = {0};

		node->sections.add(node->sections.context, i, &section);
		for (size_t n = 0; n < section.nodes.count; n++) {
			if (is_in(&section.nodes.items[n], format))
				visit(state, &section.nodes.items[n]);
		}
		luge_document_release(&section);
	}
}

void luge_document_visit(const struct luge_document *document, enum luge_format format,
			 luge_node_visitor *visit, void *state)
{
	for (size_t n = 0; n < document->nodes.count; n++) {
		const struct luge_node *node = &document->nodes.items[n];

		if (!is_in(node, format))
			continue;
		if (node->kind == LUGE_NODE_SECTIONS)
			visit_sections(node, format, visit, state);
		else
			visit(state, node);
	}
}

/* fprintf() would take most of the time of a large table. */
static void put_decimal(FILE *out, uint64_t number)
{
	char digits[sizeof("18446744073709551615")];
	size_t count = 0;

	do
		digits[count++] = (char)('0' + number % 10);
	while (number /= 10);
	while (count)
		putc_unlocked(digits[--count], out);
}

void luge_render_exact(struct luge_rendering *rendering, const struct luge_table *table,
		       const struct luge_cell *cell, enum luge_cell_type type, luge_escape *escape)
{
	FILE *out = rendering->out;

	if (luge_cell_is_text(type) && cell->is_shared) {
		struct luge_spelling text =
			luge_spellings_escaped(&rendering->spellings, cell->shared, escape);

		fwrite_unlocked(text.text, 1, text.bytes, out);
	} else if (luge_cell_is_text(type)) {
		escape(out, table->texts.items + cell->offset);
	} else if (type == LUGE_CELL_FLAG) {
		fputs_unlocked(cell->number ? "true" : "false", out);
	} else if (type == LUGE_CELL_PERCENT) {
		fprintf(out, "%.2f", cell->percent);
	} else {
		put_decimal(out, cell->number);
	}
}
