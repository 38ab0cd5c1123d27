/* A comparison as a page: the table, the verdict and a differential flame graph. */
#pragma once

#include "command/diff/comparison.h"
#include "command/page/page.h"

/* As luge_page_open(). Call it before the comparison is made, which then keeps its paths. */
void luge_comparison_page_open(struct luge_page *page, const struct luge_command *command,
			       struct luge_comparison *comparison);

/* `status` is what luge_comparison_give_verdict() returned. */
void luge_comparison_page_fill(struct luge_page *page, struct luge_comparison *comparison,
			       int status);
