/*
 * Count mode: a thread adds to a slab of counters of its own, which is part of the trace. The next
 * thread goes on adding to it, and only readers sum the slabs. At the exit, those of the threads
 * that count no more are sealed with a checksum.
 */
#pragma once

#include "record/stream.h"

/* The stream's slab, made large enough to count the function; NULL once recording has stopped. */
const struct luge_mapped *luge_counters_for(struct luge_stream *stream, uint32_t function);
