/* The renderers. A format is one file, a line here, and an entry in render.c. */
#pragma once

#include "lib/render/renderer.h"

void luge_render_text(struct luge_rendering *rendering, const struct luge_document *document);
void luge_render_json(struct luge_rendering *rendering, const struct luge_document *document);
void luge_render_csv(struct luge_rendering *rendering, const struct luge_document *document);
/* Its stream must be one that can tell its position. */
void luge_render_outline(struct luge_rendering *rendering, const struct luge_document *document);
