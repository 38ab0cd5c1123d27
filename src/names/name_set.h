/* All the ways in which people write the function of one symbol. */
#pragma once

#include "names/names.h"

enum {
	LUGE_NAME_SET_MAX = 6
};

struct luge_name_set {
	struct luge_span texts[LUGE_NAME_SET_MAX]; /* no two alike */
	size_t count;
	struct luge_bytes buffers[4];
};

void luge_name_set_init(struct luge_name_set *spellings, struct luge_allocator *allocator);
void luge_name_set_release(struct luge_name_set *spellings);

/*
 * Replaces them with the symbol, each form of its name but the identity, and the short form without
 * the function's own template arguments: "Box<int>::get".
 */
void luge_name_set_fill(struct luge_name_set *spellings, const char *symbol);
