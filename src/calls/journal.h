/*
 * A fold as bytes: one entry that has all of it, and then entries that have what has changed.
 * docs/format.md is the specification.
 */
#pragma once

#include "base/bytes.h"
#include "calls/profiler.h"

/* Appends an entry, and empties the lists of changes. Out of memory, it sets `out->failed`. */
void luge_journal_write(struct luge_profiler *fold, bool whole, struct luge_bytes *out);

/*
 * Rebuilds a fold that has only been initialised, from any bytes. Returns 0; -ENOMEM; or -EBADMSG,
 * with the fold as the sound entries before the damage left it.
 */
int luge_journal_read(struct luge_profiler *fold, const void *journal, size_t bytes);
