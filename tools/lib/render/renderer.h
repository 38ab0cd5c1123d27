/* What the renderers have in common. */
#pragma once

#include "lib/render/document.h"
#include "lib/render/node.h"
#include "lib/render/spellings.h"

/* Visits the nodes that the format has. Each lasts only until its visit returns. */
typedef void luge_node_visitor(void *state, const struct luge_node *node);
void luge_document_visit(const struct luge_document *document, enum luge_format format,
			 luge_node_visitor *visit, void *state);

/* One rendering. It has the stream's lock, so renderers may use stdio's unlocked functions. */
struct luge_rendering {
	FILE *out;
	struct luge_spellings spellings;
};

/* Writes a present cell as a program would read it, with `escape` for a text. */
void luge_render_exact(struct luge_rendering *rendering, const struct luge_table *table,
		       const struct luge_cell *cell, enum luge_cell_type type, luge_escape *escape);
