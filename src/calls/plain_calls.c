/*
 * Calls that are entered here stay on a small stack of their own, where one comparison of tags
 * recognises an exit.
 */
#include "calls/plain_calls.h"

#include <errno.h>

enum {
	DEPTH_MAX = 128,
};

/* A slot's value may be this far from the one before, either way, so no sum of steps overflows. */
#define STEP_REACH (UINT64_C(1) << 40)

struct open_call {
	uint64_t exit_tag; /* of the slot that returns from it */
	uint64_t entry_value;
	uint32_t path;
	uint32_t tail_callers;
};

struct run {
	struct luge_tally *tally;
	struct luge_profile *profile;
	uint64_t low_tag;     /* no entry on the stack has a lesser one */
	uint64_t value;       /* of the slot with the latest time */
	size_t evicted_count; /* the tally's */
	bool is_on_coroutine;
	struct open_call *top;
	struct open_call *bottom; /* stands for the stack's top frame */
};

/* Time stands still if it steps back, as the sampled clock does after each pause. */
static LUGE_ALWAYS_INLINE void advance(struct run *run, const struct luge_slot *slot)
{
	run->value = (int64_t)(slot->value - run->value) < 0 ? run->value : slot->value;
}

/* Ends the top call, and those that reached it by a jump. */
static LUGE_ALWAYS_INLINE void leave(struct run *run, const struct luge_slot *slot)
{
	advance(run, slot);
	do {
		run->evicted_count =
			luge_tally_count(run->tally, run->evicted_count, run->top->path,
					 (run->value - run->top->entry_value) >> 8);
		run->top--;
	} while (LUGE_UNLIKELY(run->top[1].tail_callers));
}

static inline void mark_jumped_out(const struct run *run)
{
	for (const struct open_call *call = run->top - run->top->tail_callers; call <= run->top;
	     call++)
		luge_profile_mark(run->profile, call->path, LUGE_PATH_JUMPED_OUT);
}

/* Returns false, having done nothing, if there is no room for the call. */
static LUGE_ALWAYS_INLINE bool enter(struct run *run, const struct luge_slot *slot,
				     uint32_t tail_callers)
{
	uint32_t path;

	if (LUGE_UNLIKELY(run->top == run->bottom + DEPTH_MAX))
		return false;
	path = luge_profile_path(run->profile, run->top->path, luge_slot_function(slot));
	if (LUGE_UNLIKELY(!path))
		return false;
	if (LUGE_UNLIKELY(run->is_on_coroutine)) {
		luge_profile_mark(run->profile, path, LUGE_PATH_ON_COROUTINE);
		luge_profile_mark(run->profile, run->top->path,
				  tail_callers ? LUGE_PATH_ON_COROUTINE | LUGE_PATH_JUMPED : 0);
	}
	advance(run, slot);
	*++run->top = (struct open_call){slot->tag ^ LUGE_SLOT_ENTRY ^ LUGE_SLOT_EXIT, run->value,
					 path, tail_callers};
	return true;
}

/* Whether the slot is near in time, and in the same 4 GiB of stack. */
static inline bool is_near(const struct run *run, const struct luge_slot *slot)
{
	return !((slot->value - run->value + STEP_REACH) & ~(2 * STEP_REACH - 0x100));
}

/* Whether the two slots are a tail call of the top call, and the entry of its target. */
static inline bool is_jump(const struct run *run, const struct luge_slot *pair)
{
	return luge_tag_is_tail_call(pair->tag, LUGE_SLOT_TAIL_INTO, run->top->exit_tag) &&
	       luge_slot_kind(&pair[1]) == LUGE_SLOT_ENTRY &&
	       pair[1].tag >> 32 == pair->tag >> 32 && is_near(run, &pair[1]) &&
	       run->top != run->bottom && run->top->tail_callers < LUGE_TAIL_CALLERS_MAX;
}

/* Whether the two slots are a tail call of the top call to a call that was not recorded. */
static inline bool is_unrecorded_jump(const struct run *run, const struct luge_slot *pair)
{
	return luge_tag_is_tail_call(pair->tag, LUGE_SLOT_TAIL_INTO, run->top->exit_tag) &&
	       pair[1].tag == luge_tag_of_tail_return(pair->tag) && is_near(run, &pair[1]) &&
	       run->top != run->bottom;
}

/* A function of its own, so that the loop has all the registers. */
__attribute__((noinline)) static const struct luge_slot *
take_slots(struct run *state, const struct luge_slot *slot, const struct luge_slot *end)
{
	struct run run = *state;

	for (; slot < end && LUGE_LIKELY(is_near(&run, slot)); slot++) {
		uint64_t tag = slot->tag, top_tag = run.top->exit_tag;

		if ((uint8_t)tag == LUGE_SLOT_ENTRY) {
			if (LUGE_UNLIKELY((tag | UINT32_MAX) >= top_tag || tag < run.low_tag) ||
			    !enter(&run, slot, 0))
				break;
		} else if (LUGE_LIKELY(tag == top_tag)) {
			leave(&run, slot);
		} else if (luge_tag_is_tail_call(tag, LUGE_SLOT_TAIL_OUT, top_tag) &&
			   run.top != run.bottom) {
			mark_jumped_out(&run);
			leave(&run, slot);
		} else if (slot + 1 < end && is_unrecorded_jump(&run, slot)) {
			leave(&run, ++slot);
		} else if (slot + 1 < end && is_jump(&run, slot) &&
			   enter(&run, slot + 1, run.top->tail_callers + 1)) {
			slot++;
		} else {
			break;
		}
	}
	*state = run;
	return slot;
}

/* Makes frames of the calls that are still open. `value` is the time that the profiler is at. */
static int hand_over(struct luge_profiler *profiler, const struct run *run, uint64_t value)
{
	struct luge_stack *stack = profiler->calls->current;
	struct luge_profiler_lane *lane = &profiler->lanes[stack->id];

	for (const struct open_call *call = run->bottom + 1; call <= run->top; call++) {
		const struct luge_slot exit = {.value = call->entry_value, .tag = call->exit_tag};

		if (luge_stacks_reserve_frame(&profiler->calls->stacks, stack) < 0 ||
		    luge_reserve(profiler->profile.tree.allocator, (void *)&lane->frames,
				 &lane->capacity, stack->capacity, sizeof(*lane->frames)) < 0)
			return -ENOMEM;
		if (call->tail_callers)
			stack->frames[stack->depth].state = LUGE_FRAME_JUMPED;
		stack->frames[++stack->depth] =
			(struct luge_frame){.sp = luge_slot_sp(&exit),
					    .function = luge_slot_function(&exit),
					    .tail_callers = (uint8_t)call->tail_callers};
		lane->frames[++lane->depth] = (struct luge_profiler_frame){
			.path = call->path,
			.entered = true,
			.start = profiler->now + ((call->entry_value - value) >> 8)};
	}
	return 0;
}

const struct luge_slot *luge_plain_calls_feed(struct luge_profiler *profiler,
					      struct luge_tally *tally,
					      const struct luge_slot *slot,
					      const struct luge_slot *end)
{
	struct luge_calls *calls = profiler->calls;
	const struct luge_frame *frame = &calls->current->frames[calls->current->depth];
	const struct luge_profiler_lane *lane = &profiler->lanes[calls->current->id];
	uint64_t sp_base = luge_slot_sp(slot) >> 32 << 32;
	uint64_t value = luge_slot_make(0, sp_base, profiler->progress.last_ticks).value;
	struct open_call open[1 + DEPTH_MAX];
	const struct luge_slot *rest;
	struct run run;

	if (luge_slot_kind(slot) != LUGE_SLOT_ENTRY || !calls->window_bytes || frame->is_cut ||
	    calls->is_changing || profiler->progress.is_off)
		return slot;
	/* It has the kind of an entry, so that no exit matches it. */
	open[0] = (struct open_call){
		.exit_tag =
			luge_tag_at(LUGE_MIN(frame->sp, calls->window_low + calls->window_bytes),
				    sp_base) |
			LUGE_SLOT_ENTRY,
		.path = lane->frames[lane->depth].path};
	run = (struct run){.tally = tally,
			   .profile = &profiler->profile,
			   .low_tag = luge_tag_at(calls->window_low, sp_base),
			   .value = value,
			   .evicted_count = tally->evicted_count,
			   .is_on_coroutine = luge_stack_is_coroutine(calls->current),
			   .top = open,
			   .bottom = open};
	rest = take_slots(&run, slot, end);
	tally->evicted_count = run.evicted_count;
	if (rest == slot)
		return slot;
	if (hand_over(profiler, &run, value) < 0) {
		profiler->is_out_of_memory = true;
		return end;
	}
	profiler->now += (run.value - value) >> 8;
	profiler->progress.last_ticks = run.value >> 8;
	calls->last_ticks = luge_slot_ticks(rest - 1);
	calls->event_count += (uint64_t)(rest - slot);
	return rest;
}
