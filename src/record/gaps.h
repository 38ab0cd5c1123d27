/*
 * A gap is a time between two of a thread's slots that is long enough for it to have lost its
 * processor. The fast trampolines leave the event that ends one to a general trampoline. All is
 * scalar code.
 */
#pragma once

#include "format/wait.h"
#include "queue/cursor.h"

/* From now on, times of this length or more are gaps. Call it before any thread records. */
void luge_gaps_set_least(uint64_t ticks);

/* The ticks between two times if they make a gap, and otherwise 0. */
static inline uint64_t luge_gap_since(uint64_t begin_ticks, uint64_t end_ticks)
{
	int64_t ticks = luge_ticks_since(end_ticks, begin_ticks);

	return ticks > (int64_t)(luge_longest_plain_step >> 8) ? (uint64_t)ticks : 0;
}

/*
 * The gap from the thread's latest timed slot before a position until a time; or 0 if that is no
 * gap. The position is in the ring that the cursor points to.
 */
uint64_t luge_gap_before(uint64_t position, uint64_t ticks);

/* Asks the features about a gap. Returns whether there is a wait to record. */
bool luge_gap_explain(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait);
