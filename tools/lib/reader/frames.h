/* Keeps the frames of the calls that the selection has, and gives their items. */
#pragma once

#include "lib/reader/walker.h"

/* Returns NULL after an error. The pointer lasts until the next call. */
struct stack_state *luge_walker_stack(struct walker *walker, const struct luge_stack *stack);

/* What the walker's observer does with a frame, once it has advanced to the frame's time. */
void luge_walker_enter(struct walker *walker, const struct luge_stack *stack, uint32_t id,
		       bool entered);
void luge_walker_leave(struct walker *walker, const struct luge_stack *stack, enum luge_end end);

/* Adds an unannounced frame that is all zeros but for its function. NULL after an error. */
struct frame *luge_walker_push(struct walker *walker, struct stack_state *state, uint32_t id,
			       struct luge_function_info *info);

/* Enters the frames that are by now known to qualify. */
void luge_walker_announce(struct walker *walker, struct stack_state *state);

/* These two give an item, after the frame's capture. The call that is left is the top frame. */
void luge_walker_give_enter(struct walker *walker, const struct stack_state *state,
			    const struct frame *frame);
void luge_walker_give_leave(struct walker *walker, const struct stack_state *state,
			    const struct luge_item *item);

void luge_walker_release_stacks(struct walker *walker);

static inline struct luge_item enter_item(const struct stack_state *state,
					  const struct frame *frame, uint32_t depth)
{
	return (struct luge_item){
		.kind = LUGE_ITEM_ENTER,
		.entered = frame->entered,
		.outermost = frame->outermost,
		.function = frame->function,
		.depth = depth,
		.lane = state->lane,
		.position = frame->position,
		.at_ns = frame->start_ns,
		.enter = {.stack = state->id,
			  .stack_kind = state->kind,
			  .is_wanted = frame->info->is_wanted},
	};
}

/* How long the frame has been open by a time in the window, less pauses. */
static inline uint64_t age_ns(const struct walker *walker, const struct frame *frame,
			      uint64_t at_ns)
{
	return at_ns - frame->start_ns - (walker->running.paused_ns - frame->paused_before_ns);
}

/* Fills in the item that leaves the top frame. */
static LUGE_ALWAYS_INLINE void describe_leave(const struct walker *walker,
					      const struct stack_state *state,
					      const struct frame *frame, uint64_t at_ns,
					      enum luge_end end, struct luge_item *item)
{
	uint64_t duration_ns = age_ns(walker, frame, at_ns);

	item->kind = LUGE_ITEM_LEAVE;
	item->end = (uint8_t)end;
	item->entered = frame->entered;
	item->outermost = frame->outermost;
	item->function = frame->function;
	item->depth = state->depth - 1;
	item->lane = state->lane;
	item->position = walker->position;
	item->at_ns = at_ns;
	item->leave.duration_ns = duration_ns;
	item->leave.self_ns = duration_ns - frame->children_ns;
	item->leave.tracer_ps =
		luge_tracer_ps(walker->trace, 1, walker->running.calls_seen - frame->calls_before);
	item->leave.caller = frame[-1].function;
	item->leave.open_at_end = walker->at_thread_end;
}
