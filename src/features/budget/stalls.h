/*
 * Notices when some place in the program stalls for far longer than it has lately: in one gap
 * between events, or in the work of a whole call. A thread that idles does that only at first. It
 * is all scalar code.
 */
#pragma once

#include "format/wait.h"

/* A shorter gap is no stall. Both are in ticks. Call it before any thread records. */
void luge_stalls_init(uint64_t least_ticks, uint64_t microsecond);

/* The place that a slot's word stands for has taken this long, with a part that does not count. */
void luge_stalls_see(uint64_t ticks, uint32_t word, uint64_t excused_ns);
/* The feature's explain_gap. It reads the wait that an earlier feature has set. */
void luge_stalls_see_gap(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait);

/* These two are the helper's. */

/* Whether there has been such a stall since it was last called. */
bool luge_stalls_take(void);
/* Halves what each place has lately stalled for. */
void luge_stalls_fade(void);
