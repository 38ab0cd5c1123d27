/*
 * A call that jumps to untraced code ends at the jump. Its sequel is the time from there to the
 * next event at its stack pointer or above, by which the untraced code must have returned.
 */
#pragma once

#include "lib/reader/walker.h"

/* A shorter sequel gives no item. */
#define LUGE_SEQUEL_MIN_NS 5000

/* The frame, which was on the thread's own stack at `sp`, has just been left by such a jump. */
void luge_walker_await_sequel(struct walker *walker, const struct frame *frame, uint64_t sp);

/* Ends the sequel that is awaited, at this time, and gives its item. */
void luge_walker_end_sequel(struct walker *walker, uint64_t now_ns);
