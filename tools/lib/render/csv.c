/* A document's one table for CSV, after a row of its keys. */
#include "lib/render/formats.h"
#include "lib/util/escape.h"

/* `row` is NULL for the keys. */
static void put_row(void *state, const struct luge_table *table, const struct luge_cell *row)
{
	struct luge_rendering *rendering = state;
	bool is_first = true;

	for (size_t c = 0; c < table->column_count; c++) {
		const struct luge_table_column *column = &table->columns[c];

		if (!column->key)
			continue;
		if (!is_first)
			putc_unlocked(',', rendering->out);
		is_first = false;
		if (!row)
			fputs(column->key, rendering->out);
		else if (row[c].present)
			luge_render_exact(rendering, table, &row[c], column->type, luge_put_csv);
	}
	putc_unlocked('\n', rendering->out);
}

static void put_table(void *state, const struct luge_node *node)
{
	put_row(state, node->table, NULL);
	luge_table_visit(node->table, put_row, state);
}

void luge_render_csv(struct luge_rendering *rendering, const struct luge_document *document)
{
	luge_document_visit(document, LUGE_FORMAT_CSV, put_table, rendering);
}
