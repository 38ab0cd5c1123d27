/* Keeps the frames of the calls that the selection has, and gives their items. */
#pragma once

#include "lib/reader/walker.h"

/* Returns NULL after an error. The pointer lasts until the next call. */
struct stack_state *luge_walker_stack(struct walker *walker, const struct luge_stack *stack);

/* What the walker's observer does with a frame, once it has advanced to the frame's time. */
void luge_walker_enter(struct walker *walker, const struct luge_stack *stack, uint32_t id,
		       bool entered);
void luge_walker_leave(struct walker *walker, const struct luge_stack *stack, enum luge_end end);

/* Adds an unannounced frame with no children. The caller sets the rest. NULL after an error. */
struct frame *luge_walker_push(struct walker *walker, struct stack_state *state, uint32_t id,
			       struct luge_function_info *info);

/* Enters the frames that are by now known to qualify. */
void luge_walker_announce(struct walker *walker, struct stack_state *state);

/* These two give an item, after the frame's capture, if the query has the function's. */
void luge_walker_give_enter(struct walker *walker, const struct stack_state *state,
			    const struct frame *frame);
/* Of the top frame. Returns the item, given or not, which the caller may amend at once. */
struct luge_item *luge_walker_give_leave(struct walker *walker, const struct stack_state *state,
					 enum luge_end end);

void luge_walker_release_stacks(struct walker *walker);

/* The waits that an open frame's items would have, if it were left now. */
struct luge_waited luge_walker_shown_waits(const struct walker *walker, const struct frame *frame);
