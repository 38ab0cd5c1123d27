/* Tracks a thread's open calls, and tells the visitor of those that the selection keeps. */
#pragma once

#include "lib/walk/walker.h"

/* Forgets the thread's stacks. No call may be open. */
void luge_walker_restart(struct walker *walker);
/* Returns 0; or -ENOMEM, or -EAGAIN at a stop, with some of the slots unread. */
int luge_walker_feed(struct walker *walker, const struct luge_slot *slots, size_t count);
/* What the walker's observer does with a frame, once it has advanced to the frame's time. */
void luge_walker_enter(struct walker *walker, const struct luge_stack *stack, uint32_t id,
		       bool entered);
void luge_walker_leave(struct walker *walker, const struct luge_stack *stack, enum luge_end end);
/* Ends the open calls at the walker's present time. */
void luge_walker_end_calls(struct walker *walker, enum luge_end end);
