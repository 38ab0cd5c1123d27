/* Which functions a file's DWARF shows to be inlined at some of their calls. */
#pragma once

#include "lib/symbols/lines.h"

/*
 * In DWARF of up to this size, every compile unit is searched. In more, only a function's own is,
 * to keep reports quick.
 */
#define LUGE_INLINING_SEARCH_BYTES (32 * LUGE_MIB)

enum luge_inlined {
	LUGE_INLINED_UNKNOWN,
	LUGE_INLINED_NOWHERE,
	LUGE_INLINED_SOMEWHERE,
};

/* Zero it to begin. */
struct luge_inlining {
	struct luge_map keys;     /* of the functions that the searched units inline */
	struct luge_map searched; /* the indexes of those */
};

/* For the function with this symbol and link-time address. Returns 0 or -ENOMEM. */
int luge_inlining_find(struct luge_inlining *inlining, struct luge_lines *lines, const char *symbol,
		       uint64_t address, enum luge_inlined *inlined);
void luge_inlining_release(struct luge_inlining *inlining);
