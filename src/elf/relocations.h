/* The dynamic relocations of a loaded object that name a symbol. */
#pragma once

#include "elf/symbols.h"

struct luge_relocation {
	uint64_t address; /* of the word that the loader fills, at link time */
	unsigned type;    /* an R_ value */
	size_t symbol_index;
	ElfW(Sym) symbol;
	const char *name;
};

struct luge_relocations {
	struct luge_dynamic_symbols symbols;
	struct luge_span tables[2]; /* what is left of the PLT's, and of the others */
	size_t entry_bytes;
};

struct luge_relocations luge_relocations_of(const struct luge_image *image);

/* Returns false when there are no more. */
bool luge_relocations_next(struct luge_relocations *relocations,
			   struct luge_relocation *relocation);

/* Whether the object needs another's symbol whose name begins so. */
bool luge_relocations_import(const struct luge_image *image, const char *prefix);

/* The name of the version of an undefined symbol that the object needs, or "" if any will do. */
const char *luge_needed_version(const struct luge_dynamic_symbols *symbols, size_t symbol_index);
