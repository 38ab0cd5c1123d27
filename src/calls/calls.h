/*
 * Turns one thread's slots into calls. Exits can be missing, after longjmp, an exception or a
 * switch of stacks; a frame ends at the first event whose stack pointer proves it dead.
 */
#pragma once

#include "base/macros.h"
#include "calls/stacks.h"
#include "format/layout.h"

enum luge_end {
	LUGE_END_RETURN,
	LUGE_END_TAIL, /* left by a jump to another function, and ended when that did */
	/* Left by a jump to code whose end was not seen. It ends at the jump, which is too early.
	 */
	LUGE_END_TAIL_OUT,
	LUGE_END_UNWOUND, /* skipped by longjmp, an exception or the end of its thread */
	LUGE_END_OPEN,    /* still running when the recording ends */
	LUGE_END_CUT,     /* its entry or its exit was not recorded */
};

enum {
	/* Tail callers past this many in one chain end at their jump, which bounds the depth. */
	LUGE_TAIL_CALLERS_MAX = 32,
	/*
	 * With no observer, the longest-suspended stack is dropped once there are more than this.
	 */
	LUGE_UNOBSERVED_STACKS_MAX = LUGE_CHECKPOINT_MAX_SLOTS,
	LUGE_SUMMARY_BITS = 4096,
};

/*
 * On each stack, enters and leaves nest properly. Of a stack, only `id` and `kind` are current.
 * Ticks are cut to LUGE_TICKS_BITS.
 */
struct luge_calls_observer {
	/* `entered` is false for a frame whose entry is not in the stream. */
	void (*enter)(struct luge_calls_observer *observer, const struct luge_stack *stack,
		      uint32_t function, uint64_t ticks, bool entered);
	void (*leave)(struct luge_calls_observer *observer, const struct luge_stack *stack,
		      uint64_t ticks, enum luge_end end);
	/* A slot that says nothing about frames or stacks. */
	void (*other)(struct luge_calls_observer *observer, const struct luge_slot *slot);
	/* Optional: what a checkpoint stores in place of a frame's time. Depths start at 1. */
	uint64_t (*stamp)(const struct luge_calls_observer *observer,
			  const struct luge_stack *stack, size_t depth);
};

struct luge_calls {
	struct luge_calls_observer *observer; /* NULL to only track the open frames */
	struct luge_stacks stacks;
	struct luge_stack *current;
	/* Stack pointers in this range are on `current`, and need no search. */
	uint64_t window_low;
	uint64_t window_bytes;
	uint64_t event_count;
	/* A checkpoint among the slots is skipped, unless it is the first thing fed. */
	uint64_t checkpoint_slots_left;
	bool has_begun;
	bool in_pause;
	uint64_t last_ticks;   /* of the latest slot that had a time */
	uint64_t paused_ticks; /* the agent's pauses so far */
	/* The patch changes of single functions since the latest event. */
	struct luge_patch_change *changes;
	size_t change_count;
	size_t change_capacity;
	bool is_changing; /* see LUGE_CHANGE_BEGUN */
	/* Some open frames were dropped, so a checkpoint would be incomplete. */
	bool has_forgotten;
	/* A bit for each function id, modulo the size, that may be open on a summarised stack. */
	uint64_t summary[LUGE_SUMMARY_BITS / 64];
};

/* Returns 0 or -ENOMEM. Release it in either case. It must not be moved. */
int luge_calls_init(struct luge_calls *calls, struct luge_allocator *allocator,
		    struct luge_calls_observer *observer);
void luge_calls_release(struct luge_calls *calls);

/* Accepts any bytes as slots. Returns 0, or -ENOMEM with some of them unread. */
int luge_calls_feed(struct luge_calls *calls, const struct luge_slot *slots, size_t count);

/* Whether the frame has tail-called a traced function whose entry has not come yet. */
bool luge_frame_is_jumping(const struct luge_frame *frame);

/* Whether the innermost open call is a library call that blocks. */
bool luge_calls_are_blocked(const struct luge_calls *calls);

/*
 * The ticks from the frame's first slot to the latest slot, less the agent's pauses. There must be
 * no observer.
 */
static inline uint64_t luge_calls_age_of(const struct luge_calls *calls,
					 const struct luge_frame *frame)
{
	int64_t ticks = luge_ticks_since(calls->last_ticks - calls->paused_ticks,
					 frame->unpaused_entry_ticks);

	return (uint64_t)LUGE_MAX(ticks, 0);
}

/* Ends every open frame, innermost first. */
void luge_calls_end_all(struct luge_calls *calls, uint64_t ticks, enum luge_end end);

/*
 * The next four serve a reader that spreads one thread's slots over several struct luge_calls.
 * luge_calls_switch_stack() and luge_calls_leave_stacks() end the frames that an event on another
 * stack proves dead.
 */

/* Makes the stack that contains `sp` the current one. Returns 0 or -ENOMEM. */
int luge_calls_switch_stack(struct luge_calls *calls, uint64_t sp, uint64_t ticks);
/* As luge_calls_switch_stack(), for a stack that belongs to another struct luge_calls. */
void luge_calls_leave_stacks(struct luge_calls *calls, uint64_t ticks);
/* Ends the frames of the current stack. */
void luge_calls_end_current(struct luge_calls *calls, uint64_t ticks, enum luge_end end);
/* Drops the stacks that overlap the range, but for the thread's own. Their frames are unwound. */
void luge_calls_drop_stacks(struct luge_calls *calls, uint64_t low, uint64_t high, uint64_t ticks);

/*
 * Ends, as cut, the frames whose exits the patch change may hide: at this time, or once their
 * callees have ended. Call it before feeding the first slot from after the change.
 */
void luge_calls_pass_change(struct luge_calls *calls, const struct luge_patch_change *change,
			    uint64_t ticks);

/* The two halves of luge_calls_feed(). */

/* Takes any one slot. Returns 0 or -ENOMEM. */
int luge_calls_step(struct luge_calls *calls, const struct luge_slot *slot);

/* Whether the frame, its tail callers or the frame that they would leave on top is cut. */
static inline bool luge_frame_ends_at_cut(const struct luge_frame *frame)
{
	for (const struct luge_frame *below = frame - frame->tail_callers - 1; below < frame;
	     below++) {
		if (below->is_cut)
			return true;
	}
	return false;
}

/* These two return the new top frame, or NULL if the slot needs luge_calls_step(). */

static LUGE_ALWAYS_INLINE struct luge_frame *luge_calls_enter_plain(const struct luge_calls *calls,
								    struct luge_frame *top,
								    const struct luge_slot *slot,
								    bool takes_tail_calls)
{
	uint64_t sp = luge_slot_sp(slot);
	uint8_t tail_callers = 0;

	if (LUGE_UNLIKELY(sp >= top->sp)) {
		if (!takes_tail_calls || sp != top->sp || top->state != LUGE_FRAME_JUMPING ||
		    top->tail_callers == LUGE_TAIL_CALLERS_MAX)
			return NULL;
		top->state = LUGE_FRAME_JUMPED;
		tail_callers = (uint8_t)(top->tail_callers + 1);
	}
	top[1] = (struct luge_frame){
		.sp = sp,
		.function = luge_slot_function(slot),
		.tail_callers = tail_callers,
		.is_entered = true,
		.unpaused_entry_ticks = luge_slot_ticks(slot) - calls->paused_ticks,
	};
	return top + 1;
}

static LUGE_ALWAYS_INLINE struct luge_frame *luge_calls_leave_plain(const struct luge_calls *calls,
								    struct luge_frame *top,
								    const struct luge_slot *slot,
								    bool takes_tail_calls)
{
	uint32_t function = luge_slot_function(slot);
	unsigned kind = luge_slot_kind(slot);

	if (LUGE_UNLIKELY(luge_slot_sp(slot) != top->sp))
		return NULL;
	if (LUGE_LIKELY(kind == LUGE_SLOT_EXIT && function == top->function && !top->tail_callers &&
			!top[-1].is_cut))
		return top - 1;
	if (!takes_tail_calls || !luge_slot_is_event(kind) || calls->is_changing ||
	    (function != top->function && function != LUGE_FUNCTION_AT_SP) ||
	    luge_frame_ends_at_cut(top))
		return NULL;
	if (kind != LUGE_SLOT_TAIL_INTO)
		return top - top->tail_callers - 1;
	top->state = LUGE_FRAME_JUMPING;
	return top;
}

/*
 * Consumes plain calls and returns on the current stack, and returns the first other slot. It tells
 * the observer nothing. Unless it `takes_tail_calls`, each slot that it consumes opens or ends
 * exactly one frame.
 */
static LUGE_ALWAYS_INLINE const struct luge_slot *
luge_calls_feed_plain(struct luge_calls *calls, bool takes_tail_calls, const struct luge_slot *slot,
		      const struct luge_slot *end)
{
	struct luge_stack *stack = calls->current;
	struct luge_frame *top = &stack->frames[stack->depth];
	const struct luge_frame *last = &stack->frames[stack->capacity - 1];
	const struct luge_slot *first = slot;
	uint64_t window_low = calls->window_low;
	uint64_t window_bytes = calls->window_bytes;

	for (; slot < end && LUGE_LIKELY(luge_slot_sp(slot) - window_low < window_bytes); slot++) {
		struct luge_frame *next = NULL;

		if (luge_slot_kind(slot) != LUGE_SLOT_ENTRY)
			next = luge_calls_leave_plain(calls, top, slot, takes_tail_calls);
		else if (LUGE_LIKELY(top != last))
			next = luge_calls_enter_plain(calls, top, slot, takes_tail_calls);
		if (LUGE_UNLIKELY(!next))
			break;
		top = next;
	}
	stack->depth = (size_t)(top - stack->frames);
	calls->event_count += (uint64_t)(slot - first);
	if (slot > first)
		calls->last_ticks = luge_slot_ticks(slot - 1);
	return slot;
}
