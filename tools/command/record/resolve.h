/* Looks up the patterns that need a debug file for the agent. See options/resolved.h. */
#pragma once

#include "lib/inject/attachment.h"
#include "lib/symbols/debug_files.h"
#include "options/settings.h"

/*
 * It looks in the program, in any of its arguments that is a binary, in their libraries, and in the
 * binaries among `extra`. If the agent needs the results, it sets LUGE_RESOLVED to a file that is
 * removed when luge exits.
 */
void luge_resolve_patterns(const struct luge_settings *settings, const char *program,
			   char *const *arguments, const struct luge_symbol_files *extra);

/* The same, in these binaries and those among `extra`. */
void luge_resolve_patterns_in(const struct luge_settings *settings, const luge_loaded_files *loaded,
			      const struct luge_symbol_files *extra);
