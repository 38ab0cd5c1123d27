/* Where functions are defined, from one file's DWARF. Each unit is read once, when first needed. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/symbols/debug_files.h"

struct luge_source {
	const char *file; /* NULL when it is not known; untrusted text */
	uint32_t line;
};

struct luge_lines;

/* Returns NULL if the DWARF is unusable. `elf` must outlive the result; `extra` may be NULL. */
struct luge_lines *luge_lines_open(Elf *elf, const struct luge_symbol_files *extra);
void luge_lines_close(struct luge_lines *lines);

/* The entry of the function that begins at a link-time address. Returns false if there is none. */
bool luge_lines_function(struct luge_lines *lines, uint64_t address, Dwarf_Die *function);

/* For the function that begins at a link-time address. The text lasts until the close. */
struct luge_source luge_lines_find(struct luge_lines *lines, uint64_t address);
