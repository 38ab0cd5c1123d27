/* A document's nodes, for the renderers to read. */
#pragma once

#include "lib/render/table.h"
#include "lib/render/terminal.h"

struct luge_document;

enum luge_node_kind {
	LUGE_NODE_TEXT, /* a field; null if it has no text */
	LUGE_NODE_NUMBER,
	LUGE_NODE_FLAG,
	LUGE_NODE_FIELDS,
	LUGE_NODE_OBJECT,
	LUGE_NODE_ARRAY,
	LUGE_NODE_END,
	LUGE_NODE_TABLE,
	LUGE_NODE_HEADING,
	LUGE_NODE_PARAGRAPH,
	LUGE_NODE_REMARK,
	LUGE_NODE_LINE,
	LUGE_NODE_GAP,
	LUGE_NODE_SPAN,
	LUGE_NODE_NAME,
	/* luge_document_visit() passes neither of these on. */
	LUGE_NODE_SECTIONS,
	LUGE_NODE_OWNED,
};

/* The tree is kept in the order of its output, with LUGE_NODE_END after a node's children. */
struct luge_node {
	enum luge_node_kind kind;
	unsigned formats;
	const char *key;
	char *text;
	union {
		uint64_t number;
		enum luge_style style;
		struct luge_table *table;
		struct {
			size_t taken_columns;
			size_t shares;
		} name;
		struct {
			size_t count;
			void (*add)(void *context, size_t index, struct luge_document *section);
			void *context;
		} sections;
		struct {
			void *object;
			void (*release)(void *object);
		} owned;
	};
};
