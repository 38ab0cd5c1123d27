/* Tables as aligned text, and the page that they share with the rest of a text document. */
#pragma once

#include "lib/render/renderer.h"

struct luge_text_page {
	struct luge_rendering *rendering;
	size_t columns; /* SIZE_MAX off a terminal */
	struct luge_recent_figure *figures;
	char *fitted; /* the latest cell that had to be composed */
};

void luge_text_page_init(struct luge_text_page *page, struct luge_rendering *rendering);
void luge_text_page_release(struct luge_text_page *page);

/* Changes the style, where there is colour. */
void luge_text_style(const struct luge_text_page *page, enum luge_style style);

void luge_text_table_put(struct luge_text_page *page, const struct luge_table *table);
