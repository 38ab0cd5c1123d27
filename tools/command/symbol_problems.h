/* Tells the user what went wrong in the search for names, source lines and prototypes. */
#pragma once

#include "command/flags.h"
#include "lib/symbols/sources.h"

/*
 * Warns of each file of --symbols that matches no module, and exits if a lookup ran out of memory.
 * `sources` may be NULL.
 */
void luge_symbol_problems_print(const struct luge_symbol_files *files,
				const struct luge_sources *sources);

/* Sets --symbols. The target is a struct luge_symbol_files. */
const char *luge_flag_symbols(const struct luge_flag *flag, const char *text);
