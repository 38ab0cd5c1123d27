/* A document as one JSON object. Each nested object or array starts a line; values share one. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/render/formats.h"
#include "lib/util/escape.h"

struct json {
	struct luge_rendering *rendering;
	LUGE_ARRAY(char) closers; /* the bracket that each open object or array awaits */
	bool has_items;
	bool just_closed;
};

/* Returns the stream to write the value to. */
static FILE *begin_value(struct json *json, const char *key, bool nests)
{
	FILE *out = json->rendering->out;

	if (json->has_items)
		putc_unlocked(',', out);
	if (json->closers.count && (nests || json->just_closed)) {
		putc_unlocked('\n', out);
		for (size_t i = 0; i < json->closers.count; i++)
			putc_unlocked(' ', out);
	} else if (json->has_items) {
		putc_unlocked(' ', out);
	}
	if (key) {
		putc_unlocked('"', out);
		fputs_unlocked(key, out);
		fputs_unlocked("\": ", out);
	}
	json->has_items = true;
	json->just_closed = false;
	return out;
}

static void open_nested(struct json *json, const char *key, const char brackets[2])
{
	FILE *out = begin_value(json, key, true);

	putc_unlocked(brackets[0], out);
	*LUGE_PUSH(&json->closers) = brackets[1];
	json->has_items = false;
}

static void close_nested(struct json *json)
{
	putc_unlocked(json->closers.items[--json->closers.count], json->rendering->out);
	json->has_items = json->just_closed = true;
}

static void put_members(void *state, const struct luge_table *table, const struct luge_cell *row)
{
	struct json *json = state;

	for (size_t c = 0; c < table->column_count; c++) {
		const struct luge_table_column *column = &table->columns[c];

		if (!column->key)
			continue;
		begin_value(json, column->key, false);
		if (row[c].present)
			luge_render_exact(json->rendering, table, &row[c], column->type,
					  luge_put_json);
		else
			fputs_unlocked("null", json->rendering->out);
	}
}

static void put_row(void *state, const struct luge_table *table, const struct luge_cell *row)
{
	open_nested(state, NULL, "{}");
	put_members(state, table, row);
	close_nested(state);
}

static void put_node(void *state, const struct luge_node *node)
{
	struct json *json = state;

	switch (node->kind) {
	case LUGE_NODE_TEXT:
		if (node->text)
			luge_put_json(begin_value(json, node->key, false), node->text);
		else
			fputs("null", begin_value(json, node->key, false));
		break;
	case LUGE_NODE_NUMBER:
		fprintf(begin_value(json, node->key, false), "%" PRIu64, node->number);
		break;
	case LUGE_NODE_FLAG:
		fputs(node->number ? "true" : "false", begin_value(json, node->key, false));
		break;
	case LUGE_NODE_FIELDS:
		luge_table_visit(node->table, put_members, json);
		break;
	case LUGE_NODE_OBJECT:
	case LUGE_NODE_ARRAY:
		open_nested(json, node->key, node->kind == LUGE_NODE_OBJECT ? "{}" : "[]");
		break;
	case LUGE_NODE_END:
		close_nested(json);
		break;
	case LUGE_NODE_TABLE:
		open_nested(json, node->key, "[]");
		luge_table_visit(node->table, put_row, json);
		close_nested(json);
		break;
	default:
		break;
	}
}

void luge_render_json(struct luge_rendering *rendering, const struct luge_document *document)
{
	struct json json = {.rendering = rendering};

	open_nested(&json, NULL, "{}");
	luge_document_visit(document, LUGE_FORMAT_JSON, put_node, &json);
	close_nested(&json);
	fputc('\n', rendering->out);
	free(json.closers.items);
}
