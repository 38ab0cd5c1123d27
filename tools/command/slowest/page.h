/* The slowest calls as a page: the text, all durations over time, and each call's timelines. */
#pragma once

#include "command/page/page.h"
#include "command/slowest/result.h"

/* As luge_page_open(). */
void luge_slowest_page_open(struct luge_page *page, const struct luge_command *command);

/* The ranking must have a scatter. It releases the document, which has the text. */
void luge_slowest_page_fill(struct luge_page *page, struct luge_slowest_result *result,
			    const struct luge_query *wanted, struct luge_document *document);
