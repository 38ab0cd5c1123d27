/* How texts are written in one format, remembered by their addresses. */
#pragma once

#include <stdio.h>

#include "lib/util/array.h"

/* One of those in lib/util/escape.h. */
typedef void luge_escape(FILE *out, const char *text);

struct luge_spelling {
	const char *text;
	size_t bytes;
	size_t columns;
};

struct luge_spellings {
	struct luge_map numbers; /* to the index plus one */
	LUGE_ARRAY(struct luge_known_spelling) known;
};

void luge_spellings_init(struct luge_spellings *spellings);
void luge_spellings_release(struct luge_spellings *spellings);

/*
 * One set serves only one of these two, and one `escape`. The text must not change while the set
 * lasts. The result holds until the next call.
 */
struct luge_spelling luge_spellings_escaped(struct luge_spellings *spellings, const char *text,
					    luge_escape *escape);
/* As luge_fit_name() gives it. */
struct luge_spelling luge_spellings_fitted(struct luge_spellings *spellings, const char *text,
					   size_t columns);
