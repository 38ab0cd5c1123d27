/* Takes a thread's slots through its walker. */
#pragma once

#include "lib/reader/walker.h"

/* Forgets the thread's stacks. No call may be open. */
void luge_walker_restart(struct walker *walker);
/*
 * Returns 0; or with some slots unread, -E2BIG if the calls are too deep, -EAGAIN at a coroutine,
 * or -ENOBUFS if it `may_pause` and has a batch. The last two leave the next slot in `stop`. After
 * a pause, the walker must be fed the rest before anything else is done with it.
 */
int luge_walker_feed(struct walker *walker, const struct luge_slot *slots, size_t count,
		     bool may_pause);
/* Ends the open calls at the walker's present time. */
void luge_walker_end_calls(struct walker *walker, enum luge_end end);
