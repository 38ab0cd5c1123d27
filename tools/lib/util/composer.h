/* Composes a text with stdio's functions. It exits when memory runs out. */
#pragma once

#include <stdio.h>

/* It must stay in place while it is open. */
struct luge_composer {
	FILE *out;
	char *text;
	size_t bytes;
};

FILE *luge_composer_open(struct luge_composer *composer);
/* Returns the text, which goes to free(). */
char *luge_composer_close(struct luge_composer *composer);

/* What luge_put_visible() would print, as a string to free. */
char *luge_visible(const char *text);
