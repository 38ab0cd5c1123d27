/* Finding what a loaded object exports under a name, through its hash table. It takes no lock. */
#pragma once

#include "elf/symbols.h"

struct luge_lookup {
	struct luge_dynamic_symbols symbols;
	/* Of the GNU hash table. Without one, `bloom` is NULL and there is a `symbol_count`. */
	const ElfW(Addr) * bloom;
	uint32_t bloom_words;
	uint32_t bucket_count;
	uint32_t first_symbol;
	uint64_t buckets;
	size_t symbol_count;
};

struct luge_hashed_name {
	const char *text;
	uint32_t hash;
};

struct luge_lookup luge_lookup_of(const struct luge_image *image);
struct luge_hashed_name luge_lookup_hash(const char *name);

/*
 * Finds the next definition of the name, of any version. *place is 0 for the first, and is then
 * left to this function. Returns false when there are no more.
 */
bool luge_lookup_next(const struct luge_lookup *lookup, struct luge_hashed_name name, size_t *place,
		      ElfW(Sym) * symbol);
