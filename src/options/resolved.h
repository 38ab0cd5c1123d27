/*
 * The agent reads no debug file. So luge record looks up the patterns that need one, and names a
 * file of the results in LUGE_RESOLVED. For each pattern, that has its text, the stand-in names of
 * the functions that it matches there, and an empty text. Every text is terminated.
 */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/*
 * Call it at most once, before any filter is made. The process keeps the content. Returns 0 or a
 * negative errno value.
 */
int luge_resolved_load(const char *path, struct luge_allocator *allocator);

/* Returns whether the file has the pattern, and then the names to read up to the empty one. */
bool luge_resolved_find(struct luge_span pattern, struct luge_input *stand_ins);
