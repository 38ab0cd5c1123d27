/* A comparison as a document. */
#pragma once

#include "command/diff/comparison.h"

void luge_comparison_view(const struct luge_comparison *comparison, struct luge_document *document);

/* For a format that has no paragraphs: says on standard error what limits the data. */
void luge_comparison_say_limits(const struct luge_comparison *comparison, enum luge_format format);
