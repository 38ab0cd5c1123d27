#include "lib/walk/frames.h"

#include <errno.h>

#include "calls/calls.h"

enum {
	REPEAT_SEARCH_STRIDE = 15
};

static struct walker *walker_of(struct luge_calls_observer *observer)
{
	return LUGE_CONTAINER_OF(observer, struct walker, observer);
}

static inline uint32_t *open_count(struct walker *walker, const struct frame *frame)
{
	if (LUGE_LIKELY(frame->call.stack == walker->counted_stack))
		return &frame->info->open_on_own_stack;
	return luge_check_alloc(luge_map_insert(&walker->open_elsewhere,
						(uint64_t)frame->call.stack << 32 | frame->id));
}

static inline size_t *hidden_count(struct stack_state *state)
{
	return state->frames.count ? &state->frames.items[state->frames.count - 1].hidden_above
				   : &state->hidden_below;
}

static inline struct luge_call *parent_of(struct frame *frame)
{
	return frame->call.depth ? &frame[-1].call : NULL;
}

const struct luge_call *luge_call_parent(const struct luge_call *call)
{
	return parent_of(LUGE_CONTAINER_OF(call, struct frame, call));
}

static inline uint64_t age_ns(const struct walker *walker, const struct frame *frame)
{
	return in_window(walker, walker->now_ns) - frame->call.start_ns -
	       (walker->paused_ns - frame->paused_before_ns);
}

static inline uint64_t unpaused_now_ns(const struct walker *walker)
{
	return walker->now_ns - walker->all_paused_ns;
}

static inline bool is_too_young(const struct walker *walker, const struct frame *frame)
{
	return unpaused_now_ns(walker) - frame->unpaused_start_ns < walker->call_filter_min_ns ||
	       (walker->selection.min_ns && age_ns(walker, frame) < walker->selection.min_ns);
}

/* Whether the call filter, apart from its minimum duration, keeps a call that is entered now. */
static inline bool fits_call_filter(const struct walker *walker, const struct stack_state *state,
				    const struct luge_function_info *info)
{
	return (info->is_root || state->inside_depth) &&
	       state->inside_depth < walker->call_filter_max_depth;
}

/*
 * Tells the visitor of the frames that are by now known to qualify. It stops at the first that is
 * too short so far, since its callees are shorter still.
 */
static inline void announce(struct walker *walker, struct stack_state *state)
{
	if (walker->now_ns < walker->selection.from_ns)
		return;
	for (; state->announced < state->frames.count; state->announced++) {
		struct frame *frame = &state->frames.items[state->announced];

		if (is_too_young(walker, frame))
			return;
		walker->totals.calls += frame->call.entered;
		if (walker->visitor->enter)
			walker->visitor->enter(walker->visitor, &frame->call, parent_of(frame));
	}
}

static void take_capture(struct walker *walker, struct frame *frame)
{
	if (frame->capture) {
		frame->capture->has_result = true;
		frame->capture->result = walker->arriving->result;
		return;
	}
	frame->call.capture = frame->capture = walker->arriving;
	walker->arriving = NULL;
}

static LUGE_ALWAYS_INLINE void enter(struct walker *walker, const struct luge_stack *stack,
				     uint32_t id, bool entered)
{
	const struct luge_selection *selection = &walker->selection;
	struct luge_function_info *info = luge_function_info_of(walker->infos, id);
	uint64_t now_ns = walker->now_ns;
	struct frame *frame;
	struct stack_state *state;
	bool is_kept;

	LUGE_RESERVE(&walker->stack_states, (size_t)stack->id + 1);
	state = &walker->stack_states.items[stack->id];
	walker->calls_seen += entered && now_ns >= selection->from_ns && now_ns <= selection->to_ns;
	is_kept = fits_call_filter(walker, state, info);
	state->inside_depth += info->is_root || state->inside_depth;
	if (!is_kept || !info->selected || state->frames.count >= selection->max_depth ||
	    now_ns > selection->to_ns) {
		++*hidden_count(state);
		return;
	}
	frame = LUGE_PUSH(&state->frames);
	frame->call.function = info->function;
	frame->call.depth = (uint32_t)state->frames.count - 1;
	frame->call.stack = stack->id;
	frame->call.stack_kind = stack->kind;
	frame->call.is_shared = false;
	frame->call.thread = walker->thread;
	frame->runner = walker->runner;
	frame->call.start_ns = in_window(walker, now_ns);
	frame->call.entered = entered && now_ns >= selection->from_ns;
	frame->call.user = 0;
	frame->call.capture = frame->capture = NULL;
	if (walker->arriving && entered)
		take_capture(walker, frame);
	frame->info = info;
	frame->id = id;
	frame->paused_before_ns = walker->paused_ns;
	frame->unpaused_start_ns = unpaused_now_ns(walker);
	frame->children_ns = 0;
	frame->calls_before = walker->calls_seen;
	frame->hidden_above = 0;
	frame->call.outermost = !(*open_count(walker, frame))++;
	announce(walker, state);
}

/* A missing exit proves nothing about a function whose exit sled was not patched by then. */
static bool exit_went_unrecorded(const struct walker *walker, const struct frame *frame)
{
	for (size_t i = 0; i < walker->trace->changes.count; i++) {
		const struct luge_patch_change *change = &walker->trace->changes.items[i];

		if (frame->id - change->first_function < change->function_count &&
		    walker->trace_start_ns + luge_tracefile_ns(walker->trace, change->ticks,
							       change->ticks) <=
			    walker->now_ns)
			return true;
	}
	return frame->info->lacks_exit;
}

static inline void finish(struct walker *walker, struct frame *frame, enum luge_end end)
{
	struct luge_call *call = &frame->call;

	if (!call->entered || walker->is_off || walker->now_ns > walker->selection.to_ns ||
	    (frame->info->has_unknown_periods &&
	     call->start_ns <= walker->trace_start_ns + walker->trace->summary_end_ns) ||
	    (end > LUGE_END_TAIL && exit_went_unrecorded(walker, frame)))
		end = LUGE_END_CUT;
	call->end = end;
	call->open_at_end = walker->at_thread_end;
	call->end_ns = in_window(walker, walker->now_ns);
	call->duration_ns = age_ns(walker, frame);
	call->self_ns = call->duration_ns - frame->children_ns;
	call->tracer_ps =
		luge_tracer_ps(walker->trace, 1, walker->calls_seen - frame->calls_before);
	if (call->depth)
		frame[-1].children_ns += call->duration_ns;
	if (walker->visitor->leave)
		walker->visitor->leave(walker->visitor, call, parent_of(frame));
}

static LUGE_ALWAYS_INLINE void leave(struct walker *walker, const struct luge_stack *stack,
				     enum luge_end end)
{
	struct stack_state *state = &walker->stack_states.items[stack->id];
	size_t *hidden = hidden_count(state);
	struct frame *frame;

	state->inside_depth -= state->inside_depth > 0;
	if (*hidden) {
		--*hidden;
		return;
	}
	frame = &state->frames.items[state->frames.count - 1];
	announce(walker, state);
	if (walker->arriving && end == LUGE_END_RETURN)
		take_capture(walker, frame);
	if (state->announced == state->frames.count) {
		finish(walker, frame, end);
		state->announced--;
	}
	if (frame->capture)
		luge_captures_give_back(&walker->captures, frame->capture);
	--*open_count(walker, frame);
	state->frames.count--;
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t id, uint64_t ticks, bool entered)
{
	advance(walker_of(observer), ticks);
	enter(walker_of(observer), stack, id, entered);
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	advance(walker_of(observer), ticks);
	leave(walker_of(observer), stack, end);
}

void luge_walker_enter(struct walker *walker, const struct luge_stack *stack, uint32_t id,
		       bool entered)
{
	enter(walker, stack, id, entered);
}

void luge_walker_leave(struct walker *walker, const struct luge_stack *stack, enum luge_end end)
{
	leave(walker, stack, end);
}

/* A pause starts at the previous slot's time, so a lost or stray PAUSE_BEGIN cannot hide a call. */
static void end_pause(struct walker *walker, uint64_t ticks)
{
	uint64_t began_ns = walker->now_ns;
	uint64_t start_ns = in_window(walker, began_ns);
	uint64_t end_ns = in_window(walker, advance(walker, ticks));

	walker->all_paused_ns += walker->now_ns - began_ns;
	if (walker->now_ns > end_ns)
		walker->paused_after_window_ns += walker->now_ns - LUGE_MAX(began_ns, end_ns);
	if (end_ns == start_ns)
		return;
	walker->paused_ns += end_ns - start_ns;
	walker->thread_paused_ns += end_ns - start_ns;
	walker->totals.paused_ns += end_ns - start_ns;
	if (walker->stack_states.capacity)
		announce(walker, &walker->stack_states.items[0]);
	if (walker->visitor->pause)
		walker->visitor->pause(walker->visitor, start_ns, end_ns);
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

static void add_to_annotation(struct walker *walker, const struct luge_slot *slot)
{
	struct luge_annotation *annotation = luge_annotation_reader_add(&walker->annotations, slot);
	const struct luge_stack *stack =
		walker->shared_stack ? walker->shared_stack : stack_of_annotation(&walker->calls);
	struct walker *holder = walker->shared_stack ? walker->shared : walker;

	if (luge_slot_kind(slot) != LUGE_SLOT_TEXT)
		advance(walker, luge_slot_ticks(slot));
	if (!annotation || !walker->visitor->annotation || !is_in_window(walker))
		return;
	LUGE_RESERVE(&holder->stack_states, (size_t)stack->id + 1);
	if (walker->trace->call_filter.only_inside &&
	    !holder->stack_states.items[stack->id].inside_depth)
		return;
	annotation->stack = stack->id;
	annotation->stack_kind = stack->kind;
	if (holder == walker)
		announce(walker, &walker->stack_states.items[stack->id]);
	walker->visitor->annotation(walker->visitor, walker->now_ns, annotation);
}

static void note_thread_end(struct walker *walker, uint64_t ticks)
{
	walker->thread_has_ended = true;
	walker->thread_end_ns = time_at(walker, walker->now_ns, ticks);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct walker *walker = walker_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && walker->in_pause)
		end_pause(walker, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN)
		advance(walker, luge_slot_ticks(slot));
	else if (luge_slot_is_annotation(kind) || kind == LUGE_SLOT_TEXT)
		add_to_annotation(walker, slot);
	else if (luge_slot_is_capture(kind))
		luge_captures_add(&walker->captures, slot);
	else if (kind == LUGE_SLOT_THREAD_END)
		note_thread_end(walker, luge_slot_ticks(slot));
	walker->in_pause = kind == LUGE_SLOT_PAUSE_BEGIN;
}

/*
 * The fast path for a loop around a leaf function, which gives the largest traces. Its calls change
 * no frame, so they go straight to the visitor. The two slots before `slot` were such a call.
 * Returns the first slot that is not another, or that needs the selection to be checked.
 */
static const struct luge_slot *pass_repeats(struct walker *walker, const struct luge_stack *stack,
					    const struct luge_slot *slot,
					    const struct luge_slot *end)
{
	const struct luge_function_info *info =
		luge_function_info_of(walker->infos, luge_slot_function(slot));
	const struct luge_selection *selection = &walker->selection;
	const struct luge_visitor visitor = *walker->visitor;
	struct stack_state *state = &walker->stack_states.items[stack->id];
	size_t depth = state->frames.count;
	struct luge_call *call, *parent;
	const struct luge_slot *first = slot;
	uint64_t total_ns = 0;

	if (stack->id != walker->counted_stack || walker->is_off || !info->selected ||
	    depth >= selection->max_depth || !fits_call_filter(walker, state, info) ||
	    walker->call_filter_min_ns || selection->min_ns ||
	    walker->now_ns < selection->from_ns || selection->to_ns != UINT64_MAX)
		return slot;
	/* In the place of the next frame, where luge_call_parent() can find its callers. */
	LUGE_RESERVE(&state->frames, depth + 1);
	call = &state->frames.items[depth].call;
	*call = (struct luge_call){.function = info->function,
				   .depth = (uint32_t)depth,
				   .thread = walker->thread,
				   .entered = true,
				   .outermost = !info->open_on_own_stack,
				   .end_ns = walker->now_ns,
				   .tracer_ps = luge_tracer_ps(walker->trace, 1, 0)};
	parent = parent_of(&state->frames.items[depth]);
	for (; end - slot >= 2 && luge_slots_repeat(slot); slot += 2) {
		call->start_ns = time_at(walker, call->end_ns, luge_slot_ticks(&slot[0]));
		call->end_ns = time_at(walker, call->start_ns, luge_slot_ticks(&slot[1]));
		call->self_ns = call->duration_ns = call->end_ns - call->start_ns;
		call->user = 0;
		total_ns += call->duration_ns;
		if (visitor.enter)
			visitor.enter(walker->visitor, call, parent);
		if (visitor.leave)
			visitor.leave(walker->visitor, call, parent);
	}
	if (depth)
		state->frames.items[depth - 1].children_ns += total_ns;
	walker->now_ns = call->end_ns;
	walker->totals.calls += (uint64_t)(slot - first) / 2;
	walker->calls_seen += (uint64_t)(slot - first) / 2;
	return slot;
}

static int feed_awaited_event(struct walker *walker, const struct luge_slot *event)
{
	int error;

	walker->arriving = luge_captures_claim(&walker->captures, event);
	error = luge_calls_feed(&walker->calls, event, 1);
	if (walker->arriving)
		luge_captures_give_back(&walker->captures, walker->arriving);
	walker->arriving = NULL;
	luge_captures_expire(&walker->captures, event, walker->calls.current);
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

/* As luge_calls_feed(), but slot by slot for as long as a capture waits for its event. */
static int feed(struct walker *walker, const struct luge_slot *slot, const struct luge_slot *end)
{
	for (; slot < end; slot++) {
		if (!walker->captures.waiting_count)
			slot = luge_calls_feed_plain(&walker->calls, &walker->observer, on_enter,
						     on_leave, true, slot, end);
		if (slot == end)
			break;
		if (walker->stops_at_coroutines && concerns_coroutine(&walker->calls, slot)) {
			walker->stop = slot;
			return -EAGAIN;
		}
		if (walker->captures.waiting_count && luge_slot_is_event(luge_slot_kind(slot))
			    ? feed_awaited_event(walker, slot)
			    : luge_calls_step(&walker->calls, slot))
			return -ENOMEM;
	}
	return 0;
}

int luge_walker_feed(struct walker *walker, const struct luge_slot *slots, size_t count)
{
	const struct luge_slot *end = slots + count;
	const struct luge_slot *unfed = slots;
	int error;

	/*
	 * Sampling every few slots finds any long loop. The stride is odd, so it lands on entries
	 * as well as exits.
	 */
	for (size_t at = 2; at + 2 <= count; at += REPEAT_SEARCH_STRIDE) {
		const struct luge_slot *slot = slots + at;

		if (!luge_slots_repeat(slot) || !luge_slots_are_leaf_call(slot))
			continue;
		error = feed(walker, unfed, slot);
		if (error)
			return error;
		unfed = pass_repeats(walker, walker->calls.current, slot, end);
		at = (size_t)(unfed - slots);
	}
	return feed(walker, unfed, end);
}

void luge_walker_restart(struct walker *walker)
{
	walker->observer = (struct luge_calls_observer){
		.enter = on_enter, .leave = on_leave, .other = on_other};
	luge_calls_release(&walker->calls);
	if (luge_calls_init(&walker->calls, &luge_libc_allocator, &walker->observer) < 0)
		luge_fail_out_of_memory();
	walker->shared_stack = NULL;
	walker->in_pause = false;
	walker->annotations.is_begun = false;
	walker->captures.waiting_count = 0;
}

void luge_walker_end_calls(struct walker *walker, enum luge_end end)
{
	set_anchor(walker, walker->trace->process.start.ticks);
	luge_calls_end_all(&walker->calls, walker->anchor_ticks, end);
}
