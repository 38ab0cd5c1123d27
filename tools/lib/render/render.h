/* Writes a document in one of its formats. */
#pragma once

#include <stdio.h>

#include "lib/render/document.h"

/* Text has colour and a limited width only if `out` is standard output, and that is a terminal. */
void luge_render(const struct luge_document *document, enum luge_format format, FILE *out);
