/* Gives a thread's waits to its calls, and turns wall times into the time that is selected. */
#pragma once

#include "lib/reader/walker.h"

/* Adds a wait that has just ended to the innermost selected calls. */
void luge_walker_add_wait(struct walker *walker, struct luge_wait wait);

/*
 * Advances to the end of the recording, with the thread's calls still open. No event has said what
 * it did meanwhile, so it counts as blocked if it is in a blocking library call, or else as
 * running.
 */
void luge_walker_wait_until_end(struct walker *walker, uint64_t end_ns);

/* Both change durations and totals in place, from wall time. Self times stay as they are. */
void luge_items_retime(struct luge_item *items, size_t count, enum luge_time time);
void luge_call_sum_retime(struct luge_call_sum *sum, enum luge_time time);
