/*
 * Detects when the cycle counter jumps against CLOCK_MONOTONIC, as it does when the machine is
 * suspended or restored, and records anchors from both sides. Callers run on the agent stack.
 */
#pragma once

#include "format/layout.h"

/*
 * For each new trace: fills in the clock's part of its process record. The two anchors give a good
 * rate even if the process is killed before it stores another.
 */
void luge_clock_jumps_begin(struct luge_process_record *process);

/* The more often it is called, the closer a jump's anchors are. Most calls only read the counter.
 */
void luge_clock_jumps_check(void);

/* Visits the chunks of the latest jumps. */
void luge_clock_jumps_each(void (*visit)(const struct luge_chunk *chunk, void *context),
			   void *context);

/*
 * `*last_ticks` is the time of the slot before `slots`, or 0. If a jump precedes the first slot, it
 * moves `*last_ticks` past the jump. Returns how many slots come before the next jump, at least 1.
 */
size_t luge_clock_jumps_bridge(uint64_t *last_ticks, const struct luge_slot *slots, size_t count);
