/*
 * Notices when the cycle counter and CLOCK_MONOTONIC part, as they do when the machine is suspended
 * or restored, and puts the anchors on both sides in the trace. Callers are inside a job.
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
 * For a thread's next slots, given the time of the slot before them, or 0. If there is a jump
 * before the first, it moves `*last_ticks` past that. Returns how many come before the next jump,
 * at least 1.
 */
size_t luge_clock_jumps_bridge(uint64_t *last_ticks, const struct luge_slot *slots, size_t count);
