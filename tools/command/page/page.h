/*
 * A command's answer as one HTML file that needs nothing else. It is made of parts, each of which
 * is JSON for the scripts. Every part has a limit, and together they keep a page under 5 MB:
 *
 *   the answer, as text has it            LUGE_OUTLINE_MAX_BYTES
 *   the view's own parts                  LUGE_PAGE_VIEW_BYTES
 *   the scripts, and what luge_say() got  the rest
 */
#pragma once

#include "command/session.h"
#include "lib/util/composer.h"

#define LUGE_PAGE_VIEW_BYTES ((size_t)2300 * 1000)

/* In place of LUGE_FORMAT_FLAG(), for a command that has a page. */
#define LUGE_PAGE_FORMAT_FLAG(format)                                                  \
	{"format",                                                                     \
	 0,                                                                            \
	 LUGE_FORMAT_CHOICES "|html",                                                  \
	 "how to print it (default: text); html is a page\nto share, for any browser", \
	 luge_flag_choice,                                                             \
	 format}

/* It must not be moved. */
struct luge_page {
	struct luge_composer html;
	struct luge_composer said;
};

/*
 * Call it before any trace is loaded: from here on, the page gets all that goes to standard error.
 * `script` is the view's own. It exits if standard output is a terminal.
 */
void luge_page_open(struct luge_page *page, const struct luge_command *command,
		    const unsigned char *script);

/* Adds the document's text and tables, and releases it. */
void luge_page_add_answer(struct luge_page *page, struct luge_document *document);

/* Adds what the heading says of the selected processes, as the part of this name. */
void luge_page_add_origin(struct luge_page *page, const char *name,
			  const struct luge_recording *recording,
			  const struct luge_selection *selection);

/*
 * Adds the document's fields as a part, unless they take more than `max_bytes`. Returns whether it
 * did, and releases the document in either case.
 */
bool luge_page_try_part(struct luge_page *page, const char *name, struct luge_document *document,
			size_t max_bytes);
/* For a part whose size does not depend on the trace. */
void luge_page_add_part(struct luge_page *page, const char *name, struct luge_document *document);

/* Fields for texts from a trace, which these make visible and abridge. A text may be NULL. */
void luge_page_name_field(struct luge_document *document, const char *key, const char *name);
void luge_page_text_field(struct luge_document *document, const char *key, const char *text);
void luge_page_label_field(struct luge_document *document, const char *key, const char *label,
			   bool is_partial);

/* An array of numbers, as an item of another. */
void luge_page_tuple(struct luge_document *document, const uint64_t *numbers, size_t count);
#define LUGE_PAGE_TUPLE(document, ...)                             \
	luge_page_tuple(document, (const uint64_t[]){__VA_ARGS__}, \
			LUGE_COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

/* Call it after the last warning. Only now is anything written to standard output. */
void luge_page_close(struct luge_page *page);
