/*
 * A profiler's state as bytes: one entry that has all of it, and then entries that have what has
 * changed. docs/format.md is the specification.
 */
#pragma once

#include "base/bytes.h"
#include "calls/profiler.h"

/* Appends an entry, and empties the lists of changes. Out of memory, it sets `out->failed`. */
void luge_journal_write(struct luge_profiler *profiler, bool whole, struct luge_bytes *out);

/*
 * Rebuilds a freshly initialised profiler from untrusted bytes. Returns 0, -ENOMEM, or -EBADMSG.
 * After -EBADMSG the profiler has the state of the last sound entry.
 */
int luge_journal_read(struct luge_profiler *profiler, const void *journal, size_t bytes);
