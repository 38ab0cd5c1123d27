/*
 * A function has several symbols if it has aliases, or the linker has folded identical functions
 * into it. They are kept as a list: each is terminated, and an empty one ends them.
 */
#pragma once

#include <string.h>

#include "base/bytes.h"
#include "base/map.h"

/* The symbol after this one, or NULL. */
static inline const char *luge_alias_next(const char *symbol)
{
	symbol += strlen(symbol) + 1;
	return *symbol ? symbol : NULL;
}

/* The size of a list, with the empty symbol. */
size_t luge_aliases_bytes(const char *list);

/* Appends a symbol, or a list, as a trace has it: cut to LUGE_SYMBOL_MAX_BYTES. */
void luge_aliases_write(struct luge_bytes *out, const char *symbol, bool is_list);

/* Collects the further symbols of functions. Zero it, and set the map's allocator. */
struct luge_aliases {
	struct luge_map latest; /* from a function to the index of its latest alias, plus one */
	struct luge_alias *items;
	size_t count;
	size_t capacity;
};

/* The symbol is not copied. Returns 0 or -ENOMEM. */
int luge_aliases_add(struct luge_aliases *aliases, uint32_t function, const char *symbol);
/* If the function has any, appends its list, with `own` first, and returns true. */
bool luge_aliases_put(const struct luge_aliases *aliases, uint32_t function, const char *own,
		      struct luge_bytes *out);
void luge_aliases_release(struct luge_aliases *aliases);
