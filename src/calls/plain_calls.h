/* The two halves of luge_calls_feed(), for an observer whose functions are to be inlined. */
#pragma once

#include "base/macros.h"
#include "calls/calls.h"

/* Takes any one slot. Returns 0 or -ENOMEM. */
int luge_calls_step(struct luge_calls *calls, const struct luge_slot *slot);

/*
 * Consumes plain calls and returns on the current stack, and returns the first other slot. The
 * observer's functions are passed separately so that they can be inlined; all three may be NULL.
 */
static LUGE_ALWAYS_INLINE const struct luge_slot *
luge_calls_feed_plain(struct luge_calls *calls, struct luge_calls_observer *observer,
		      luge_enter_function *enter, luge_leave_function *leave,
		      const struct luge_slot *slot, const struct luge_slot *end)
{
	struct luge_stack *stack = calls->current;
	struct luge_frame *frame = &stack->frames[stack->depth];
	const struct luge_frame *last = &stack->frames[stack->capacity - 1];
	const struct luge_slot *first = slot;
	uint64_t window_low = calls->window_low;
	uint64_t window_bytes = calls->window_bytes;

	for (; slot < end; slot++) {
		uint32_t function = luge_slot_function(slot);
		uint64_t sp = luge_slot_sp(slot);

		if (sp - window_low >= window_bytes)
			break;
		if (luge_slot_kind(slot) == LUGE_SLOT_ENTRY && sp < frame->sp && frame < last) {
			*++frame = (struct luge_frame){.sp = sp, .function = function};
			if (enter)
				enter(observer, stack, function, luge_slot_ticks(slot), true);
		} else if (luge_slot_kind(slot) == LUGE_SLOT_EXIT && sp == frame->sp &&
			   function == frame->function && !frame->tail_callers &&
			   !frame[-1].is_cut) {
			frame--;
			if (leave)
				leave(observer, stack, luge_slot_ticks(slot), LUGE_END_RETURN);
		} else {
			break;
		}
	}
	stack->depth = (size_t)(frame - stack->frames);
	calls->event_count += (uint64_t)(slot - first);
	if (slot > first)
		calls->last_ticks = luge_slot_ticks(slot - 1);
	return slot;
}
