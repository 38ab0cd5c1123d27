/* A document for people to read. */
#include <stdlib.h>

#include "lib/render/formats.h"
#include "lib/render/text_table.h"
#include "lib/util/escape.h"

struct text {
	struct luge_text_page page;
	bool is_in_block; /* its last line is not yet ended */
	enum luge_style block_style;
};

static void begin_style(const struct text *text, enum luge_style style)
{
	if (style != LUGE_STYLE_PLAIN)
		luge_text_style(&text->page, style);
}

static void end_style(const struct text *text, enum luge_style style)
{
	if (style != LUGE_STYLE_PLAIN)
		luge_text_style(&text->page, LUGE_STYLE_PLAIN);
}

static void end_block(struct text *text)
{
	if (!text->is_in_block)
		return;
	end_style(text, text->block_style);
	fputc('\n', text->page.rendering->out);
	text->is_in_block = false;
}

static void put_name(const struct text *text, const struct luge_node *node)
{
	size_t room = text->page.columns - LUGE_MIN(text->page.columns, node->name.taken_columns);
	char *name = luge_fit_name(node->text, room / node->name.shares);

	fputs(name, text->page.rendering->out);
	free(name);
}

static void put_node(void *state, const struct luge_node *node)
{
	struct text *text = state;
	FILE *out = text->page.rendering->out;

	switch (node->kind) {
	case LUGE_NODE_HEADING:
	case LUGE_NODE_PARAGRAPH:
	case LUGE_NODE_REMARK:
		end_block(text);
		text->is_in_block = true;
		text->block_style = node->style;
		begin_style(text, node->style);
		luge_put_visible(out, node->text);
		break;
	case LUGE_NODE_LINE:
		fputc('\n', out);
		luge_put_visible(out, node->text);
		break;
	case LUGE_NODE_SPAN:
		begin_style(text, node->style);
		luge_put_visible(out, node->text);
		end_style(text, node->style);
		break;
	case LUGE_NODE_NAME:
		put_name(text, node);
		break;
	case LUGE_NODE_GAP:
		end_block(text);
		fputc('\n', out);
		break;
	case LUGE_NODE_TABLE:
		end_block(text);
		luge_text_table_put(&text->page, node->table);
		break;
	default:
		break;
	}
}

void luge_render_text(struct luge_rendering *rendering, const struct luge_document *document)
{
	struct text text = {0};

	luge_text_page_init(&text.page, rendering);
	luge_document_visit(document, LUGE_FORMAT_TEXT, put_node, &text);
	end_block(&text);
	luge_text_page_release(&text.page);
}
