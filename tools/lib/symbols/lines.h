/* Where functions are defined, from one file's DWARF. Each unit is read once, when first needed. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/symbols/debug_files.h"

struct luge_source {
	const char *file; /* NULL when it is not known; untrusted text */
	uint32_t line;
};

struct luge_lines;

/*
 * `elf` must outlive the result; `extra` may be NULL. Returns 0 or -ENOMEM. The result is NULL
 * after an error, and if the DWARF is unusable.
 */
int luge_lines_open(Elf *elf, const struct luge_symbol_files *extra, struct luge_lines **result);
void luge_lines_close(struct luge_lines *lines);

/* The compile units are numbered from 0. The second returns the count if none has the address. */
size_t luge_lines_unit_count(const struct luge_lines *lines);
size_t luge_lines_unit_at(const struct luge_lines *lines, uint64_t address);
Dwarf_Die luge_lines_unit(const struct luge_lines *lines, size_t index);

/*
 * Finds the entry of the function that begins at a link-time address. Returns 1, 0 if there is
 * none, or -ENOMEM.
 */
int luge_lines_function(struct luge_lines *lines, uint64_t address, Dwarf_Die *function);

/*
 * Finds the source of that function, whose text lasts until the close. Returns 0, or -ENOMEM with
 * the source not known.
 */
int luge_lines_find(struct luge_lines *lines, uint64_t address, struct luge_source *source);
