/* A file is written under another name, so that nobody sees half of it. */
#pragma once

#include <limits.h>

/*
 * Gives a finished draft the wanted name or, if that is taken, the first free numbered one, which
 * is left in `path`. The draft may keep its own name too. Returns 0 or a negative errno value.
 */
int luge_draft_name(const char *draft, const char *wanted, char path[PATH_MAX]);
