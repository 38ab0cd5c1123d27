/* A report as a page. Any view has its text and tables, and some have graphs too. */
#pragma once

#include "command/page/page.h"
#include "command/report/view.h"

/* As luge_page_open(). */
void luge_report_page_open(struct luge_page *page, const struct luge_command *command);

/* Call it once the view is built. It releases the document. The flame graphs take another read. */
void luge_report_page_fill(struct luge_page *page, struct luge_report *report, bool has_flame);
