#include "lib/render/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/render/node.h"

/* The node takes the text, which may be NULL. Its address holds until the next is added. */
static struct luge_node *add_node(struct luge_document *document, enum luge_node_kind kind,
				  unsigned formats, const char *key, char *text)
{
	struct luge_node *node = LUGE_PUSH(&document->nodes);

	*node = (struct luge_node){.kind = kind, .formats = formats, .key = key};
	node->text = text;
	return node;
}

void luge_document_text(struct luge_document *document, const char *key, const char *text)
{
	add_node(document, LUGE_NODE_TEXT, LUGE_IN_JSON, key, text ? luge_xstrdup(text) : NULL);
}

void luge_document_number(struct luge_document *document, const char *key, uint64_t number)
{
	add_node(document, LUGE_NODE_NUMBER, LUGE_IN_JSON, key, NULL)->number = number;
}

void luge_document_number_if(struct luge_document *document, const char *key, bool is_known,
			     uint64_t number)
{
	if (is_known)
		luge_document_number(document, key, number);
	else
		luge_document_text(document, key, NULL);
}

void luge_document_flag(struct luge_document *document, const char *key, bool value)
{
	add_node(document, LUGE_NODE_FLAG, LUGE_IN_JSON, key, NULL)->number = value;
}

void luge_document_texts(struct luge_document *document, const char *key, const char *const *texts,
			 size_t count)
{
	luge_document_array(document, key);
	for (size_t i = 0; i < count; i++)
		luge_document_text(document, NULL, texts[i]);
	luge_document_end(document);
}

void luge_document_object(struct luge_document *document, const char *key)
{
	add_node(document, LUGE_NODE_OBJECT, LUGE_IN_JSON, key, NULL);
}

void luge_document_array(struct luge_document *document, const char *key)
{
	add_node(document, LUGE_NODE_ARRAY, LUGE_IN_JSON, key, NULL);
}

void luge_document_end(struct luge_document *document)
{
	add_node(document, LUGE_NODE_END, LUGE_IN_JSON, NULL, NULL);
}

static struct luge_table *move_to_heap(const struct luge_table *table)
{
	struct luge_table *moved = luge_xcalloc(1, sizeof(*moved));

	*moved = *table;
	return moved;
}

void luge_document_fields(struct luge_document *document, struct luge_table row)
{
	add_node(document, LUGE_NODE_FIELDS, LUGE_IN_JSON, NULL, NULL)->table = move_to_heap(&row);
}

void luge_document_table(struct luge_document *document, const char *key, struct luge_table table,
			 unsigned formats)
{
	add_node(document, LUGE_NODE_TABLE, formats, key, NULL)->table = move_to_heap(&table);
}

LUGE_PRINTF(4, 0)
static void add_words(struct luge_document *document, enum luge_node_kind kind,
		      enum luge_style style, const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		luge_fail_out_of_memory();
	add_node(document, kind, LUGE_IN_TEXT, NULL, text)->style = style;
}

/* The body of a function whose last named parameter is `format`. */
#define ADD_WORDS(document, kind, style, format)                     \
	do {                                                         \
		va_list arguments;                                   \
                                                                     \
		va_start(arguments, format);                         \
		add_words(document, kind, style, format, arguments); \
		va_end(arguments);                                   \
	} while (0)

void luge_document_heading(struct luge_document *document, enum luge_style style,
			   const char *format, ...)
{
	ADD_WORDS(document, LUGE_NODE_HEADING, style, format);
}

void luge_document_paragraph(struct luge_document *document, const char *format, ...)
{
	ADD_WORDS(document, LUGE_NODE_PARAGRAPH, LUGE_STYLE_PLAIN, format);
}

void luge_document_remark(struct luge_document *document, const char *format, ...)
{
	ADD_WORDS(document, LUGE_NODE_REMARK, LUGE_STYLE_DIM, format);
}

void luge_document_line(struct luge_document *document, const char *format, ...)
{
	ADD_WORDS(document, LUGE_NODE_LINE, LUGE_STYLE_PLAIN, format);
}

void luge_document_append(struct luge_document *document, const char *format, ...)
{
	ADD_WORDS(document, LUGE_NODE_SPAN, LUGE_STYLE_PLAIN, format);
}

void luge_document_gap(struct luge_document *document)
{
	add_node(document, LUGE_NODE_GAP, LUGE_IN_TEXT, NULL, NULL);
}

void luge_document_append_styled(struct luge_document *document, enum luge_style style,
				 const char *text)
{
	add_node(document, LUGE_NODE_SPAN, LUGE_IN_TEXT, NULL, luge_xstrdup(text))->style = style;
}

void luge_document_append_name(struct luge_document *document, const char *name,
			       size_t taken_columns, size_t shares)
{
	struct luge_node *node =
		add_node(document, LUGE_NODE_NAME, LUGE_IN_TEXT, NULL, luge_xstrdup(name));

	node->name.taken_columns = taken_columns;
	node->name.shares = shares;
}

void luge_document_sections(struct luge_document *document, size_t count, luge_section_builder *add,
			    void *context, unsigned formats)
{
	struct luge_node *node = add_node(document, LUGE_NODE_SECTIONS, formats, NULL, NULL);

	node->sections.count = count;
	node->sections.add = add;
	node->sections.context = context;
}

void luge_document_own(struct luge_document *document, void *object, void (*release)(void *object))
{
	struct luge_node *node = add_node(document, LUGE_NODE_OWNED, 0, NULL, NULL);

	node->owned.object = object;
	node->owned.release = release;
}

void luge_document_release(struct luge_document *document)
{
	for (size_t n = 0; n < document->nodes.count; n++) {
		struct luge_node *node = &document->nodes.items[n];

		if (node->kind == LUGE_NODE_TABLE || node->kind == LUGE_NODE_FIELDS) {
			luge_table_release(node->table);
			free(node->table);
		} else if (node->kind == LUGE_NODE_OWNED) {
			node->owned.release(node->owned.object);
		}
		free(node->text);
	}
	free(document->nodes.items);
	*document = (struct luge_document){0};
}
