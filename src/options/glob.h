/* Shell patterns. fnmatch() depends on the locale and may call malloc, so the agent avoids it. */
#pragma once

#include "base/text.h"

/*
 * Matches the whole text against `*`, `?`, `[a-z]`, `[!a-z]` and `\`-escapes. A bracket that opens
 * no class, as in "operator[]", stands for itself.
 */
bool luge_glob_matches(struct luge_span pattern, struct luge_span text);

/* If not, the pattern matches only itself. */
bool luge_glob_has_wildcards(struct luge_span pattern);
