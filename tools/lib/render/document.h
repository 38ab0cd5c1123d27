/*
 * A command's answer, apart from its format. A view adds nodes in order, and each format renders
 * those that it has:
 *
 *   fields, objects and arrays            JSON, in which the document is itself an object
 *   headings, paragraphs and remarks      text
 *   tables                                the formats that each one names
 *
 * Any text may be untrusted, and is copied. The renderers escape it, line breaks included. Keys are
 * the program's own, and are neither copied nor escaped.
 */
#pragma once

#include "lib/render/table.h"
#include "lib/render/terminal.h"

/* In the order of LUGE_FORMAT_CHOICES, which only some commands follow with html. */
enum luge_format {
	LUGE_FORMAT_TEXT,
	LUGE_FORMAT_JSON,
	LUGE_FORMAT_CSV,
	LUGE_FORMAT_HTML, /* it has what text has, as data for a page: see command/page/page.h */
};

#define LUGE_FORMAT_CHOICES "text|json|csv"

/* Sets of formats. */
enum {
	LUGE_IN_TEXT = 1 << LUGE_FORMAT_TEXT,
	LUGE_IN_JSON = 1 << LUGE_FORMAT_JSON,
	LUGE_IN_CSV = 1 << LUGE_FORMAT_CSV,
	LUGE_IN_ALL = LUGE_IN_TEXT | LUGE_IN_JSON | LUGE_IN_CSV,
};

/* Zero it to begin. */
struct luge_document {
	LUGE_ARRAY(struct luge_node) nodes;
};

void luge_document_release(struct luge_document *document);

/* Fields. The key is NULL inside an array. A text that is NULL, or a number not known, is null. */
void luge_document_text(struct luge_document *document, const char *key, const char *text);
void luge_document_number(struct luge_document *document, const char *key, uint64_t number);
void luge_document_number_if(struct luge_document *document, const char *key, bool is_known,
			     uint64_t number);
void luge_document_flag(struct luge_document *document, const char *key, bool value);
void luge_document_texts(struct luge_document *document, const char *key, const char *const *texts,
			 size_t count);
/* Takes a table of one row, and makes a field of each of its columns. */
void luge_document_fields(struct luge_document *document, struct luge_table row);

/* What is added up to the matching luge_document_end() is inside the object or array. */
void luge_document_object(struct luge_document *document, const char *key);
void luge_document_array(struct luge_document *document, const char *key);
void luge_document_end(struct luge_document *document);

/* Takes the table, which in JSON is an array of objects. One table at most is for CSV. */
void luge_document_table(struct luge_document *document, const char *key, struct luge_table table,
			 unsigned formats);

/* Each of these begins a block of text with its first line. A remark is less prominent. */
void luge_document_heading(struct luge_document *document, enum luge_style style,
			   const char *format, ...) LUGE_PRINTF(3, 4);
void luge_document_paragraph(struct luge_document *document, const char *format, ...)
	LUGE_PRINTF(2, 3);
void luge_document_remark(struct luge_document *document, const char *format, ...)
	LUGE_PRINTF(2, 3);
/* Another line of the latest block. */
void luge_document_line(struct luge_document *document, const char *format, ...) LUGE_PRINTF(2, 3);
/* An empty line, between blocks and tables. */
void luge_document_gap(struct luge_document *document);

/* These three continue the latest line. Only a paragraph's can have a style within it. */
void luge_document_append(struct luge_document *document, const char *format, ...)
	LUGE_PRINTF(2, 3);
void luge_document_append_styled(struct luge_document *document, enum luge_style style,
				 const char *text);
/* A terminal shortens it to one of `shares` equal parts of its width less `taken_columns`. */
void luge_document_append_name(struct luge_document *document, const char *name,
			       size_t taken_columns, size_t shares);

/*
 * Stands for `count` sections, of which only one is in memory at a time: `add` builds each as it is
 * rendered in one of the formats. A section has no sections of its own.
 */
typedef void luge_section_builder(void *context, size_t index, struct luge_document *section);
void luge_document_sections(struct luge_document *document, size_t count, luge_section_builder *add,
			    void *context, unsigned formats);

/* Keeps what a table's or a section's callback reads, and releases it with the document. */
void luge_document_own(struct luge_document *document, void *object, void (*release)(void *object));
