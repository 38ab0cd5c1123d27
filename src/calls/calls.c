#include "calls/calls.h"

#include <errno.h>
#include <string.h>

#include "format/libcalls.h"

/* Under guaranteed tail calls, a jump moves the stack pointer by the size of some arguments. */
#define TAIL_SHIFT_MAX_BYTES 1024

static struct luge_frame *top(const struct luge_stack *stack)
{
	return &stack->frames[stack->depth];
}

bool luge_frame_is_jumping(const struct luge_frame *frame)
{
	return frame->state == LUGE_FRAME_JUMPING;
}

bool luge_calls_are_blocked(const struct luge_calls *calls)
{
	return calls->current && calls->current->depth &&
	       luge_is_blocking_libcall(top(calls->current)->function);
}

static void pop(struct luge_calls *calls, struct luge_stack *stack, uint64_t ticks,
		enum luge_end end)
{
	if (stack->frames[stack->depth--].is_cut)
		end = LUGE_END_CUT;
	if (calls->observer)
		calls->observer->leave(calls->observer, stack, ticks, end);
}

/* Pops the cut frames on top, and their tail callers, which would have ended at the same exit. */
static void pop_cut_frames(struct luge_calls *calls, struct luge_stack *stack, uint64_t ticks)
{
	while (top(stack)->is_cut || top(stack)->state == LUGE_FRAME_JUMPED)
		pop(calls, stack, ticks, LUGE_END_CUT);
}

/* Ends the frames below the address, of which no exit was seen. */
static void unwind(struct luge_calls *calls, struct luge_stack *stack, uint64_t address,
		   uint64_t ticks)
{
	while (top(stack)->sp < address)
		pop(calls, stack, ticks,
		    top(stack)->state == LUGE_FRAME_JUMPING ? LUGE_END_TAIL : LUGE_END_UNWOUND);
}

static void drop_stack(struct luge_calls *calls, struct luge_stack *stack, uint64_t ticks)
{
	unwind(calls, stack, UINT64_MAX, ticks);
	if (calls->current == stack)
		calls->current = &calls->stacks.own;
	luge_stacks_remove(&calls->stacks, stack);
	calls->window_bytes = 0;
}

void luge_calls_drop_stacks(struct luge_calls *calls, uint64_t low, uint64_t high, uint64_t ticks)
{
	struct luge_stack *stack;

	while ((stack = luge_stacks_above(&calls->stacks, low)) && stack->range.low < high)
		drop_stack(calls, stack, ticks);
}

static int declare_stack(struct luge_calls *calls, const struct luge_slot *slot)
{
	uint32_t kind = luge_slot_function(slot);
	struct luge_interval bounds = luge_declared_bounds(slot);
	struct luge_stack *stack = luge_stacks_above(&calls->stacks, bounds.low);

	calls->window_bytes = 0;
	if (luge_slot_is_stack_row(slot))
		luge_dormant_add_row(&calls->stacks.dormant, slot);
	if (bounds.low == bounds.high || kind >= LUGE_STACK_INFERRED)
		return 0;
	if (kind == LUGE_STACK_THREAD) {
		calls->stacks.own.range = bounds;
		return 0;
	}
	/* A handler may set up the very signal stack that it runs on. */
	if (kind == LUGE_STACK_SIGNAL && stack && stack->range.low == bounds.low &&
	    stack->range.high == bounds.high)
		return 0;
	luge_calls_drop_stacks(calls, bounds.low, bounds.high, calls->last_ticks);
	stack = luge_stacks_add(&calls->stacks, kind, bounds.low, bounds.high);
	if (!stack)
		return -ENOMEM;
	luge_stacks_set_aside(&calls->stacks, stack);
	return 0;
}

static void leave_current(struct luge_calls *calls)
{
	luge_stacks_set_aside(&calls->stacks, calls->current);
	calls->current = &calls->stacks.own;
	calls->window_bytes = 0;
}

void luge_calls_leave_stacks(struct luge_calls *calls, uint64_t ticks)
{
	/* An event off a signal stack means that the handler on that stack has ended. */
	if (calls->current->kind == LUGE_STACK_SIGNAL)
		unwind(calls, calls->current, UINT64_MAX, ticks);
	leave_current(calls);
}

/*
 * Bounds the number of stacks when there is no observer. A coroutine that was abandoned, or that
 * another thread finished, looks parked, so such stacks accumulate. Only checkpoints need their
 * frames, and a checkpoint cannot hold that many.
 */
static void limit_stacks(struct luge_calls *calls)
{
	struct luge_stacks *stacks = &calls->stacks;
	struct luge_stack *oldest;

	if (calls->observer || stacks->count - stacks->idle_count <= LUGE_UNOBSERVED_STACKS_MAX)
		return;
	oldest = TAILQ_LAST(&stacks->active, luge_stack_list);
	calls->has_forgotten = true;
	if (luge_stack_is_coroutine(oldest) && !oldest->is_in_frame) {
		oldest->depth = 0;
		luge_stacks_set_aside(stacks, oldest);
	} else {
		/* This stack's bounds must be kept, so move it to the front of the list. */
		luge_stacks_use(stacks, oldest->range.low);
	}
}

int luge_calls_switch_stack(struct luge_calls *calls, uint64_t sp, uint64_t ticks)
{
	struct luge_stacks *stacks = &calls->stacks;
	struct luge_stack *stack, *inner;
	uint64_t high;

	if (luge_stack_contains(calls->current, sp))
		leave_current(calls);
	else
		luge_calls_leave_stacks(calls, ticks);
	limit_stacks(calls);
	stack = luge_stacks_use(stacks, sp);
	if (!stack)
		return -ENOMEM;
	high = stack->range.high;
	if (stack == &stacks->own) {
		/* A stack that was an array in a frame below `sp` has gone with that frame. */
		while ((inner = luge_stacks_above(stacks, stack->range.low)) &&
		       inner->range.low < sp)
			drop_stack(calls, inner, ticks);
		if (inner)
			high = LUGE_MIN(high, inner->range.low);
	}
	calls->current = stack;
	calls->window_low = stack->range.low;
	calls->window_bytes = high - stack->range.low;
	return 0;
}

static int enter(struct luge_calls *calls, const struct luge_slot *slot, bool entered)
{
	struct luge_stack *stack = calls->current;
	uint64_t ticks = luge_slot_ticks(slot);
	struct luge_frame frame = {.sp = luge_slot_sp(slot),
				   .function = luge_slot_function(slot),
				   .is_entered = entered,
				   .unpaused_entry_ticks = ticks - calls->paused_ticks};

	unwind(calls, stack, frame.sp, ticks);
	if (top(stack)->sp != frame.sp || top(stack)->state != LUGE_FRAME_JUMPING) {
		unwind(calls, stack, frame.sp + 1, ticks);
	} else if (top(stack)->tail_callers < LUGE_TAIL_CALLERS_MAX) {
		top(stack)->state = LUGE_FRAME_JUMPED;
		frame.tail_callers = (uint8_t)(top(stack)->tail_callers + 1);
	} else {
		frame.tail_callers = top(stack)->tail_callers;
		pop(calls, stack, ticks, LUGE_END_TAIL_OUT);
	}
	if (luge_stacks_reserve_frame(&calls->stacks, stack) < 0)
		return -ENOMEM;
	stack->frames[++stack->depth] = frame;
	if (calls->observer)
		calls->observer->enter(calls->observer, stack, frame.function, ticks, entered);
	return 0;
}

/* Whether the slot is the tail call of the top frame, made with a moved stack pointer. */
static bool is_shifted_tail(const struct luge_stack *stack, const struct luge_slot *slot)
{
	const struct luge_frame *frame = top(stack);
	uint64_t sp = luge_slot_sp(slot);

	if (luge_slot_kind(slot) == LUGE_SLOT_EXIT || !stack->depth ||
	    frame->function != luge_slot_function(slot) ||
	    LUGE_MAX(sp, frame->sp) - LUGE_MIN(sp, frame->sp) > TAIL_SHIFT_MAX_BYTES)
		return false;
	while (frame->sp < sp)
		frame--;
	return frame->sp != sp || frame->function != luge_slot_function(slot);
}

static int leave(struct luge_calls *calls, const struct luge_slot *slot)
{
	struct luge_stack *stack = calls->current;
	unsigned kind = luge_slot_kind(slot);
	uint64_t ticks = luge_slot_ticks(slot);
	uint64_t sp = luge_slot_sp(slot);
	unsigned tail_callers;
	enum luge_end end;

	/* luge_calls_track() skips entries, so with no observer the top frame may be wrong. */
	if (calls->observer && is_shifted_tail(stack, slot)) {
		sp = top(stack)->sp;
		kind = LUGE_SLOT_TAIL_OUT;
	}
	/* The target's entry sled may have been unpatched before the jump reached it. */
	if (kind == LUGE_SLOT_TAIL_INTO && (calls->is_changing || calls->change_count))
		kind = LUGE_SLOT_TAIL_OUT;
	unwind(calls, stack, sp, ticks);
	if (luge_slot_function(slot) == LUGE_FUNCTION_AT_SP) {
		if (top(stack)->sp != sp)
			return 0;
	} else if (top(stack)->sp != sp || top(stack)->function != luge_slot_function(slot)) {
		/* An exit that has no entry: it was lost, or made by another thread. */
		if (enter(calls, slot, false) < 0)
			return -ENOMEM;
	}
	if (kind == LUGE_SLOT_TAIL_INTO) {
		top(stack)->state = LUGE_FRAME_JUMPING;
		return 0;
	}
	tail_callers = top(stack)->tail_callers;
	end = kind == LUGE_SLOT_EXIT ? LUGE_END_TAIL : LUGE_END_TAIL_OUT;
	pop(calls, stack, ticks,
	    kind == LUGE_SLOT_EXIT && top(stack)->function == luge_slot_function(slot)
		    ? LUGE_END_RETURN
		    : end);
	while (tail_callers--)
		pop(calls, stack, ticks, end);
	return 0;
}

static bool is_repeated_checkpoint(struct luge_calls *calls, const struct luge_slot *slot)
{
	unsigned kind = luge_slot_kind(slot);
	bool had_begun = calls->has_begun;

	calls->has_begun = true;
	if (kind == LUGE_SLOT_CHECKPOINT) {
		calls->checkpoint_slots_left = had_begun ? slot->value : 0;
		return true;
	}
	if (!calls->checkpoint_slots_left || luge_slot_is_event(kind))
		return false;
	calls->checkpoint_slots_left--;
	return true;
}

static bool is_in_range(const struct luge_patch_change *change, uint32_t function)
{
	return function - change->first_function < change->function_count;
}

/* A thread inside an entry sled that is being unpatched records its entry after the change. */
static bool is_late_entry(struct luge_calls *calls, const struct luge_slot *event)
{
	size_t count = calls->change_count;

	calls->change_count = 0;
	while (count && !is_in_range(&calls->changes[count - 1], luge_slot_function(event)))
		count--;
	return count && calls->changes[count - 1].reason != LUGE_CHANGE_PATCHED &&
	       luge_slot_kind(event) == LUGE_SLOT_ENTRY;
}

/* A pause starts at the previous slot's time, so a lost or stray PAUSE_BEGIN cannot hide a call. */
static void count_pause(struct luge_calls *calls, const struct luge_slot *slot)
{
	int64_t ticks = luge_ticks_since(luge_slot_ticks(slot), calls->last_ticks);

	if (luge_slot_kind(slot) == LUGE_SLOT_PAUSE_END && calls->in_pause)
		calls->paused_ticks += (uint64_t)LUGE_MAX(ticks, 0);
	calls->in_pause = luge_slot_kind(slot) == LUGE_SLOT_PAUSE_BEGIN;
}

int luge_calls_step(struct luge_calls *calls, const struct luge_slot *slot)
{
	unsigned kind = luge_slot_kind(slot);
	uint64_t sp = luge_slot_sp(slot);
	int error;

	if (is_repeated_checkpoint(calls, slot))
		return 0;
	calls->event_count += luge_slot_is_event(kind);
	if (kind == LUGE_SLOT_STACK)
		return declare_stack(calls, slot);
	if (!luge_slot_has_frame(kind))
		count_pause(calls, slot);
	if (kind < LUGE_SLOT_FIRST_UNTIMED)
		calls->last_ticks = luge_slot_ticks(slot);
	if (kind == LUGE_SLOT_THREAD_END)
		luge_calls_end_all(calls, luge_slot_ticks(slot), LUGE_END_UNWOUND);
	if (!luge_slot_has_frame(kind)) {
		if (calls->observer)
			calls->observer->other(calls->observer, slot);
		return 0;
	}

	if (sp - calls->window_low >= calls->window_bytes &&
	    luge_calls_switch_stack(calls, sp, luge_slot_ticks(slot)) < 0)
		return -ENOMEM;
	if (kind != LUGE_SLOT_ENTRY && luge_slot_is_event(kind))
		error = leave(calls, slot);
	else
		error = enter(calls, slot, kind == LUGE_SLOT_ENTRY);
	if (error)
		return error;
	if (kind == LUGE_SLOT_OPEN_TAIL)
		top(calls->current)->state = LUGE_FRAME_JUMPING;
	if (calls->change_count && is_late_entry(calls, slot))
		top(calls->current)->is_cut = true;
	if (top(calls->current)->is_cut)
		pop_cut_frames(calls, calls->current, luge_slot_ticks(slot));
	return 0;
}

int luge_calls_feed(struct luge_calls *calls, const struct luge_slot *slots, size_t count)
{
	const struct luge_slot *end = slots + count;

	while (slots < end) {
		if (!calls->observer)
			slots = luge_calls_feed_plain(calls, true, slots, end);
		if (slots < end && luge_calls_step(calls, slots++) < 0)
			return -ENOMEM;
	}
	return 0;
}

static void end_frames(struct luge_calls *calls, struct luge_stack *stack, uint64_t ticks,
		       enum luge_end end)
{
	while (stack->depth)
		pop(calls, stack, ticks, end);
}

void luge_calls_end_current(struct luge_calls *calls, uint64_t ticks, enum luge_end end)
{
	end_frames(calls, calls->current, ticks, end);
}

void luge_calls_end_all(struct luge_calls *calls, uint64_t ticks, enum luge_end end)
{
	struct luge_stacks *stacks = &calls->stacks;
	struct luge_stack *stack;

	/*
	 * Another thread may still resume a coroutine, so this thread's end does not end its
	 * frames.
	 */
	for (uint64_t address = 0; (stack = luge_stacks_above(stacks, address));) {
		bool resumable = end == LUGE_END_UNWOUND && luge_stack_is_coroutine(stack);

		address = stack->range.high;
		if (!stack->depth)
			continue;
		end_frames(calls, stack, ticks, resumable ? LUGE_END_OPEN : end);
		if (stack != calls->current)
			luge_stacks_set_aside(stacks, stack);
	}
	end_frames(calls, &stacks->own, ticks, end);
}

static void cut_frames(struct luge_calls *calls, struct luge_stack *stack,
		       const struct luge_patch_change *change, uint64_t ticks)
{
	for (size_t depth = 1; depth <= stack->depth; depth++)
		stack->frames[depth].is_cut |= is_in_range(change, stack->frames[depth].function);
	if (!stack->depth || !top(stack)->is_cut)
		return;
	pop_cut_frames(calls, stack, ticks);
	if (stack != calls->current)
		luge_stacks_set_aside(&calls->stacks, stack);
}

static void summarise(struct luge_calls *calls, struct luge_stack *stack)
{
	for (size_t depth = 1; depth <= stack->depth; depth++) {
		uint32_t bit = stack->frames[depth].function % LUGE_SUMMARY_BITS;

		calls->summary[bit / 64] |= (uint64_t)!stack->frames[depth].is_cut << bit % 64;
	}
	stack->is_summarised = true;
}

static bool is_in_summary(const struct luge_calls *calls, const struct luge_patch_change *change)
{
	for (uint32_t i = 0; i < LUGE_MIN(change->function_count, LUGE_SUMMARY_BITS); i++) {
		uint32_t bit = (change->first_function + i) % LUGE_SUMMARY_BITS;

		if (calls->summary[bit / 64] >> bit % 64 & 1)
			return true;
	}
	return false;
}

/*
 * Parked stacks are added to `summary` once, and then skipped unless the change may affect one of
 * their functions. They are the last of the list, since using a stack moves it to the front.
 */
static void cut_other_stacks(struct luge_calls *calls, const struct luge_patch_change *change,
			     uint64_t ticks)
{
	struct luge_stack *stack = TAILQ_FIRST(&calls->stacks.active), *next;
	bool visits_all = is_in_summary(calls, change);

	if (visits_all)
		memset(calls->summary, 0, sizeof(calls->summary));
	for (size_t rank = 0; stack && (visits_all || !stack->is_summarised); stack = next) {
		next = TAILQ_NEXT(stack, link);
		cut_frames(calls, stack, change, ticks);
		stack->is_summarised = false;
		if (rank++ >= LUGE_RECENT_STACKS && !stack->is_idle && !stack->is_gone)
			summarise(calls, stack);
	}
}

void luge_calls_pass_change(struct luge_calls *calls, const struct luge_patch_change *change,
			    uint64_t ticks)
{
	struct luge_stacks *stacks = &calls->stacks;

	if (change->reason == LUGE_CHANGE_OFF || change->reason == LUGE_CHANGE_ON)
		luge_calls_end_all(calls, ticks, LUGE_END_CUT);
	if (change->reason < LUGE_CHANGE_UNPATCHED || change->reason > LUGE_CHANGE_BEGUN ||
	    !stacks->allocator)
		return;
	calls->is_changing = change->reason == LUGE_CHANGE_BEGUN;
	if (calls->is_changing && top(calls->current)->state == LUGE_FRAME_JUMPING) {
		top(calls->current)->is_cut = true;
		pop_cut_frames(calls, calls->current, ticks);
	}
	/* Out of memory, a late entry at worst ends as unwound. */
	if (!luge_reserve(stacks->allocator, (void *)&calls->changes, &calls->change_capacity,
			  calls->change_count + 1, sizeof(*change)))
		calls->changes[calls->change_count++] = *change;
	/* Sends the next event through luge_calls_step(). */
	calls->window_bytes = 0;
	if (change->reason == LUGE_CHANGE_PATCHED)
		return;
	cut_other_stacks(calls, change, ticks);
	cut_frames(calls, &stacks->own, change, ticks);
}

int luge_calls_init(struct luge_calls *calls, struct luge_allocator *allocator,
		    struct luge_calls_observer *observer)
{
	*calls = (struct luge_calls){.observer = observer, .current = &calls->stacks.own};
	return luge_stacks_init(&calls->stacks, allocator);
}

void luge_calls_release(struct luge_calls *calls)
{
	luge_release(calls->stacks.allocator, calls->changes,
		     calls->change_capacity * sizeof(*calls->changes));
	calls->changes = NULL;
	calls->change_count = calls->change_capacity = 0;
	luge_stacks_release(&calls->stacks);
}
