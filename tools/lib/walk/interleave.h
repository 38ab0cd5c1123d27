/*
 * Reads the threads of a process together, slot by slot in time order, since a coroutine can move
 * from one to another. Each has a walker for its own stacks, and the rest are shared. A thread
 * takes memory only from its first slot to its last.
 */
#pragma once

#include "lib/walk/walker.h"

/*
 * Goes on from the slot at which the walker stopped, with all the trace's threads,
 * to their ends. `unread_slots` has, for each, how many of its first slots are yet to be read, or
 * UINT64_MAX if it has not been begun.
 */
void luge_walker_interleave(struct walker *walker, struct luge_runs *runs,
			    const struct luge_run *rest, const uint64_t *unread_slots);
