#include "lib/reader/feed.h"

#include <stdlib.h>

#include "lib/reader/frames.h"
#include "lib/reader/plain.h"
#include "lib/reader/sequels.h"
#include "lib/reader/waits.h"

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t id, uint64_t ticks, bool entered)
{
	advance(walker_of(observer), ticks);
	luge_walker_enter(walker_of(observer), stack, id, entered);
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	advance(walker_of(observer), ticks);
	luge_walker_leave(walker_of(observer), stack, end);
}

/* A pause starts at the previous slot's time, so a lost or stray PAUSE_BEGIN cannot hide a call. */
static void end_pause(struct walker *walker, uint64_t ticks)
{
	uint64_t began_ns = walker->running.now_ns, start_ns = now_in_window(walker);
	uint64_t now_ns = advance(walker, ticks), end_ns = now_in_window(walker);

	walker->paused_ticks += walker->calls->paused_ticks - walker->counted_ticks;
	walker->counted_ticks = walker->calls->paused_ticks;
	walker->running.all_paused_ns += now_ns - began_ns;
	if (now_ns > end_ns)
		walker->paused_after_window_ns += now_ns - LUGE_MAX(began_ns, end_ns);
	if (end_ns == start_ns)
		return;
	walker->running.paused_ns += end_ns - start_ns;
	luge_walker_announce(walker, &walker->own);
	give(walker,
	     (struct luge_item){.kind = LUGE_ITEM_PAUSE, .at_ns = start_ns, .end_ns = end_ns});
}

/*
 * An annotation has no stack pointer. It is on the latest event's stack, unless that event ended a
 * signal handler.
 */
static const struct luge_stack *stack_of_annotation(const struct luge_calls *calls)
{
	return calls->current->kind == LUGE_STACK_SIGNAL && !calls->current->depth
		       ? &calls->stacks.own
		       : calls->current;
}

static void give_annotation(struct walker *walker, struct luge_annotation annotation)
{
	const struct luge_stack *stack =
		walker->shared_stack ? walker->shared_stack : stack_of_annotation(walker->calls);
	struct walker *holder = walker->shared_stack ? walker->shared : walker;
	struct stack_state *state = luge_walker_stack(holder, stack);

	if (!state || (walker->trace->call_filter.only_inside && !state->filter_depth) ||
	    (walker->selection.only_inside && !state->inside_depth))
		return;
	if (holder == walker)
		luge_walker_announce(walker, state);
	annotation.stack = stack->id;
	annotation.stack_kind = stack->kind;
	annotation.payload =
		luge_output_copy(walker->output, annotation.payload, annotation.bytes + 1);
	give(walker, (struct luge_item){.kind = LUGE_ITEM_ANNOTATION,
					.depth = walker->own.depth,
					.at_ns = walker->running.now_ns,
					.annotation = luge_output_copy(walker->output, &annotation,
								       sizeof(annotation))});
}

static void add_to_annotation(struct walker *walker, const struct luge_slot *slot)
{
	const struct luge_annotation *annotation =
		luge_annotation_reader_add(&walker->annotations, slot);

	if (luge_slot_kind(slot) != LUGE_SLOT_TEXT)
		advance(walker, luge_slot_ticks(slot));
	if (annotation && walker->has_details && is_in_window(walker))
		give_annotation(walker, *annotation);
}

static void note_thread_end(struct walker *walker, uint64_t ticks)
{
	walker->thread_has_ended = true;
	walker->thread_end_ns = time_at(walker, ticks);
	luge_walker_end_sequel(walker, walker->thread_end_ns);
}

static void end_wait(struct walker *walker, const struct luge_slot *slot)
{
	advance(walker, luge_slot_ticks(slot));
	luge_walker_add_wait(walker, luge_slot_wait(slot));
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct walker *walker = walker_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && walker->in_pause)
		end_pause(walker, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN)
		advance(walker, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_WAIT)
		end_wait(walker, slot);
	else if (luge_slot_is_annotation(kind) || kind == LUGE_SLOT_TEXT)
		add_to_annotation(walker, slot);
	else if (luge_slot_is_capture(kind) && walker->has_details)
		luge_captures_add(&walker->captures, slot);
	else if (kind == LUGE_SLOT_THREAD_END)
		note_thread_end(walker, luge_slot_ticks(slot));
	walker->in_pause = kind == LUGE_SLOT_PAUSE_BEGIN;
}

static int feed_awaited_event(struct walker *walker, const struct luge_slot *event)
{
	int error;

	luge_output_check(walker->output,
			  luge_captures_claim(&walker->captures, event, &walker->arriving));
	error = luge_calls_feed(walker->calls, event, 1);
	free(walker->arriving);
	walker->arriving = NULL;
	luge_captures_expire(&walker->captures, event, walker->calls->current);
	return error;
}

/*
 * A thread whose own stack bounds are unknown cannot recognise a coroutine, and so shares no stack.
 */
static bool concerns_coroutine(const struct luge_calls *calls, const struct luge_slot *slot)
{
	const struct luge_stacks *stacks = &calls->stacks;
	unsigned kind = luge_slot_kind(slot);
	uint64_t sp = luge_slot_sp(slot);
	const struct luge_stack *other;

	if (!stacks->own.range.high || (calls->checkpoint_slots_left && !luge_slot_is_event(kind)))
		return false;
	if (!luge_slot_has_frame(kind) || luge_stack_contains(&stacks->own, sp))
		return luge_slot_declares_coroutine(slot);
	other = luge_stacks_above(stacks, sp);
	return !other || !luge_stack_contains(other, sp);
}

/* Takes the slots that each open or end one frame of the current stack. Returns the next. */
static const struct luge_slot *feed_simple(struct walker *walker, const struct luge_slot *slot,
					   const struct luge_slot *end)
{
	const struct luge_stack *stack = walker->calls->current;

	for (; slot < end && luge_calls_feed_plain(walker->calls, false, slot, slot + 1) != slot;
	     slot++) {
		advance(walker, luge_slot_ticks(slot));
		if (luge_slot_kind(slot) == LUGE_SLOT_ENTRY)
			luge_walker_enter(walker, stack, luge_slot_function(slot), true);
		else
			luge_walker_leave(walker, stack, LUGE_END_RETURN);
	}
	return slot;
}

/* Takes any one slot. */
static int feed_one(struct walker *walker, const struct luge_slot *slot)
{
	int error;

	if (walker->stops_at_coroutines && concerns_coroutine(walker->calls, slot))
		return -EAGAIN;
	if (walker->sequel.sp && luge_slot_is_event(luge_slot_kind(slot)) &&
	    luge_slot_sp(slot) >= walker->sequel.sp)
		luge_walker_end_sequel(walker, time_at(walker, luge_slot_ticks(slot)));
	error = walker->captures.waiting_count && luge_slot_is_event(luge_slot_kind(slot))
			? feed_awaited_event(walker, slot)
			: luge_calls_step(walker->calls, slot);
	return error ? -E2BIG : 0;
}

/* Returns whether it has paused. It takes nothing while a capture or a sequel awaits an event. */
static bool feed_many(struct walker *walker, const struct luge_slot **slot,
		      const struct luge_slot *end, bool may_pause)
{
	if (walker->captures.waiting_count || walker->sequel.sp)
		return false;
	if (walker->plain && !walker->trace->has_call_filter)
		return luge_walker_feed_plain(walker, slot, end, may_pause);
	*slot = feed_simple(walker, *slot, end);
	return false;
}

int luge_walker_feed(struct walker *walker, const struct luge_slot *slots, size_t count,
		     bool may_pause)
{
	const struct luge_slot *end = slots + count;
	int status = 0;

	if (walker->plain)
		luge_plain_forget_slots(walker->plain);
	for (const struct luge_slot *slot = slots; slot < end && !status && !walker->output->error;
	     slot += slot < end) {
		if (feed_many(walker, &slot, end, may_pause))
			status = -ENOBUFS;
		else if (slot < end && !walker->output->error)
			status = feed_one(walker, slot);
		walker->stop = slot;
	}
	return status;
}

void luge_walker_restart(struct walker *walker)
{
	walker->observer = (struct luge_calls_observer){
		.enter = on_enter, .leave = on_leave, .other = on_other};
	luge_calls_release(walker->calls);
	luge_output_check(walker->output,
			  luge_calls_init(walker->calls, &luge_libc_allocator, &walker->observer));
	walker->shared_stack = NULL;
	walker->in_pause = false;
	walker->counted_ticks = 0;
	walker->age_count = 0;
	walker->annotations.draft_count = 0;
	walker->captures.waiting_count = 0;
}

void luge_walker_end_calls(struct walker *walker, enum luge_end end)
{
	luge_walker_end_sequel(walker, walker->running.now_ns);
	set_anchor(walker, walker->trace->process.start.ticks);
	luge_calls_end_all(walker->calls, walker->anchor_ticks, end);
}
