/* A view of an ELF symbol table, which may be malformed. */
#pragma once

#include "elf/image.h"

struct luge_symbols {
	const uint8_t *entries; /* not necessarily aligned */
	size_t count;
	const char *names;
	size_t names_bytes;
};

struct luge_symbol {
	const char *name;
	uint64_t address;
	uint64_t bytes;
	unsigned binding; /* an STB_ value */
};

/* Returns false unless the entry is a named function that the object defines. */
bool luge_symbols_function(const struct luge_symbols *symbols, size_t index,
			   struct luge_symbol *symbol);

/* Whether the entry names a source file. The local symbols that follow it are of that file. */
bool luge_symbols_is_file(const struct luge_symbols *symbols, size_t index);

/* The exported symbols. They need neither section headers nor the file. */
struct luge_symbols luge_symbols_dynamic(const struct luge_image *image);

/*
 * The same table, for a reader that has its indexes from elsewhere. This needs no count, which is
 * slow to find, and which leaves out the imports of an object that exports nothing.
 */
struct luge_dynamic_symbols {
	const struct luge_image *image;
	uint64_t entries; /* their address */
	struct luge_span names;
};

struct luge_dynamic_symbols luge_dynamic_symbols_of(const struct luge_image *image);

/* Copies an entry and returns its name, or NULL if the object has no such entry. */
const char *luge_dynamic_symbol(const struct luge_dynamic_symbols *symbols, size_t index,
				ElfW(Sym) * symbol);
