#include "lib/reader/shared_stacks.h"

#include <errno.h>
#include <stdlib.h>

#include "calls/calls.h"
#include "lib/reader/feed.h"
#include "lib/reader/frames.h"
#include "lib/reader/patch_changes.h"
#include "lib/reader/thread.h"

/*
 * The latest run of a thread on one stack. A stack has running totals of its own, which advance
 * with those of its runner. So a call leaves out the pauses of the threads that it ran on, and of
 * no others.
 */
struct luge_visit {
	struct luge_runner *runner;
	uint64_t gap_count; /* the runner's */
	uint64_t ticks;     /* of the latest slot */
	bool is_restated;   /* all its frames are from the runner's checkpoint */
	struct luge_running_totals own;
	struct luge_running_totals runners; /* the runner's totals when `own` was last updated */
	size_t shown_count;                 /* of its calls, from the outermost, that gave items */
};

static struct luge_shared_stacks *shared_of(struct luge_calls_observer *observer)
{
	return LUGE_CONTAINER_OF(observer, struct luge_shared_stacks, walker.observer);
}

/* luge_shared_stacks_feed() has made room for each stack that has had a slot. */
static struct luge_visit *visit_of(struct luge_shared_stacks *shared, uint32_t stack)
{
	return &shared->visits.items[stack];
}

/* Member by member, since a wide load would wait for the narrow stores just before it. */
static inline void copy_totals(volatile struct luge_running_totals *to,
			       const struct luge_running_totals *from)
{
	to->now_ns = from->now_ns;
	to->calls_seen = from->calls_seen;
	to->paused_ns = from->paused_ns;
	to->all_paused_ns = from->all_paused_ns;
}

/* Advances the stack's running totals to a time, and makes them the walker's. */
static void set_time(struct walker *walker, struct luge_visit *visit, uint64_t now_ns)
{
	const struct luge_runner *runner = visit->runner;
	const struct luge_running_totals *runners =
		runner->walker ? &runner->walker->running : &runner->last;
	struct luge_running_totals *own = &visit->own;

	if (now_ns > own->now_ns) {
		own->paused_ns +=
			LUGE_MIN(runners->paused_ns - visit->runners.paused_ns,
				 in_window(walker, now_ns) - in_window(walker, own->now_ns));
		own->all_paused_ns +=
			LUGE_MIN(runners->all_paused_ns - visit->runners.all_paused_ns,
				 now_ns - own->now_ns);
		own->calls_seen += runners->calls_seen - visit->runners.calls_seen;
		own->now_ns = now_ns;
		copy_totals(&visit->runners, runners);
	}
	copy_totals(&walker->running, own);
}

/* Whether something may have happened on the stack, since its latest slot, that was not seen. */
static bool is_lost(const struct luge_shared_stacks *shared, const struct luge_visit *visit)
{
	return visit->gap_count != visit->runner->gap_count ||
	       luge_blind_spots_overlap(&shared->blind, visit->ticks, shared->ticks);
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	struct luge_shared_stacks *shared = shared_of(observer);
	struct luge_visit *visit = visit_of(shared, stack->id);
	struct walker *walker = &shared->walker;
	uint64_t now_ns = advance(walker, ticks);

	set_time(walker, visit, shared->actor->walker->running.now_ns);
	walker->thread = shared->actor->thread;
	walker->position = shared->actor->walker->position;
	luge_walker_enter(walker, stack, function, entered);
	shared->actor->walker->position = walker->position;
	if (walker->running.calls_seen != visit->own.calls_seen) {
		visit->own.calls_seen++;
		visit->runners.calls_seen++;
		shared->actor->walker->running.calls_seen++;
	}
	walker->running.now_ns = now_ns;
}

/*
 * Returns when a call on the stack ends, or 0 for the last time that it was seen. May correct
 * `*end`.
 */
static uint64_t find_end(const struct luge_shared_stacks *shared, const struct luge_visit *visit,
			 enum luge_end *end)
{
	const struct luge_runner *runner = visit->runner, *actor = shared->actor;
	bool is_stale = visit->is_restated && shared->blind.has_moves && runner != actor;

	/* A frame that another thread proves dead was abandoned at an unknown earlier time. */
	if (is_lost(shared, visit) || is_stale ||
	    (actor && actor != runner && !runner->has_ended)) {
		*end = LUGE_END_CUT;
		return 0;
	}
	if (runner == actor)
		return actor->walker->running.now_ns;
	if (!runner->walker && (actor || shared->is_at_end || runner->has_ended)) {
		*end = runner->last_end;
		return runner->last.now_ns;
	}
	return runner->walker ? shared->walker.running.now_ns
			      : LUGE_MIN(shared->walker.running.now_ns, runner->last.now_ns);
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	struct luge_shared_stacks *shared = shared_of(observer);
	struct luge_visit *visit = visit_of(shared, stack->id);
	struct walker *walker = &shared->walker;
	uint64_t now_ns = advance(walker, ticks);

	set_time(walker, visit, find_end(shared, visit, &end));
	walker->at_thread_end = shared->is_at_end && !visit->runner->has_ended;
	luge_walker_leave(walker, stack, end);
	walker->running.now_ns = now_ns;
}

void luge_shared_stacks_turn_to(struct luge_shared_stacks *shared, const struct luge_runner *runner)
{
	if (!runner->is_selected || runner->thread == shared->current_thread)
		return;
	shared->current_thread = runner->thread;
	luge_walker_give_thread(&shared->walker, LUGE_ITEM_THREAD_RESUME, runner->thread);
}

/*
 * A call of an unselected thread is shown only around the calls of a selected thread. It then
 * appears as a cut call of the selected thread, whose time is that of its shown callees.
 */
static void relay_enter(struct walker *walker, struct stack_state *state, struct frame *entered)
{
	struct luge_shared_stacks *shared = shared_of(&walker->observer);
	struct luge_visit *visit = visit_of(shared, state->id);
	struct luge_runner *runner = entered->runner;

	if (!runner->is_selected)
		return;
	luge_shared_stacks_turn_to(shared, runner);
	while (&state->frames[visit->shown_count] < entered) {
		struct frame *frame = &state->frames[++visit->shown_count];

		frame->is_context = frame->runner != runner;
		frame->entered &= !frame->is_context;
		frame->runner = runner;
		frame->shown_ns = 0;
		frame->shown_wait = (struct luge_wait){0};
		runner->open_count++;
		luge_walker_give_enter(walker, state, frame);
	}
}

static void relay_leave(struct walker *walker, struct stack_state *state, enum luge_end end)
{
	struct luge_shared_stacks *shared = shared_of(&walker->observer);
	struct luge_visit *visit = visit_of(shared, state->id);
	struct frame *frame = &state->frames[state->depth];
	struct luge_item *item;

	if (state->depth > visit->shown_count)
		return;
	visit->shown_count--;
	luge_shared_stacks_turn_to(shared, frame->runner);
	item = luge_walker_give_leave(walker, state, end);
	if (frame->is_context) {
		item->leave.duration_ns = frame->shown_ns;
		item->leave.self_ns = item->leave.tracer_ps = 0;
	}
	frame[-1].shown_ns += item->leave.duration_ns;
	luge_wait_add(&frame[-1].shown_wait, luge_walker_shown_waits(walker, frame).total);
	frame->runner->open_count--;
	walker->output->findings.totals.calls += frame->entered;
}

/* Whether the slot shows that a new coroutine has taken the memory of the stack. */
static bool begins_anew(const struct luge_stack *stack, const struct luge_slot *slot)
{
	uint64_t sp = luge_slot_sp(slot);

	return luge_slot_kind(slot) == LUGE_SLOT_ENTRY &&
	       (sp > stack->frames[1].sp || (sp == stack->frames[1].sp &&
					     !luge_frame_is_jumping(&stack->frames[stack->depth])));
}

/*
 * Whether the stack's top function is known to move between threads, and some thread's copied ring
 * has ended by now.
 */
static bool is_past_copy(const struct luge_shared_stacks *shared, const struct luge_stack *stack)
{
	return shared->ticks > shared->blind.first_copy_ticks &&
	       luge_map_find(&shared->blind.moved_functions, stack->frames[stack->depth].function);
}

/* Returns false for a checkpoint's frame that other slots have made redundant or out of date. */
static bool arrive(struct luge_shared_stacks *shared, const struct luge_slot *slot)
{
	const struct luge_stack *stack = shared->walker.calls->current;
	struct luge_visit *visit = visit_of(shared, stack->id);
	struct luge_runner *actor = shared->actor;
	bool is_event = luge_slot_is_event(luge_slot_kind(slot));

	if (stack->depth && is_event && is_past_copy(shared, stack))
		visit->gap_count = UINT64_MAX;
	if (stack->depth &&
	    (is_lost(shared, visit) || (visit->runner != actor && begins_anew(stack, slot))))
		luge_calls_end_current(shared->walker.calls, luge_slot_ticks(slot), LUGE_END_CUT);
	if (stack->depth && !is_event && (!visit->is_restated || visit->runner != actor))
		return false;
	if (visit->runner != actor)
		visit->runners = actor->walker->running;
	visit->runner = actor;
	visit->gap_count = actor->gap_count;
	visit->ticks = shared->ticks;
	visit->is_restated = !is_event;
	return true;
}

/* A call's capture is gathered by its thread's walker. */
static int step(struct luge_shared_stacks *shared, const struct luge_slot *slot)
{
	struct luge_captures *captures = &shared->actor->walker->captures;
	struct walker *walker = &shared->walker;
	bool is_awaited = captures->waiting_count && luge_slot_is_event(luge_slot_kind(slot));
	int error;

	if (is_awaited)
		luge_output_check(walker->output,
				  luge_captures_claim(captures, slot, &walker->arriving));
	error = luge_calls_step(walker->calls, slot);
	free(walker->arriving);
	walker->arriving = NULL;
	if (is_awaited)
		luge_captures_expire(captures, slot, walker->calls->current);
	return error;
}

int luge_shared_stacks_feed(struct luge_shared_stacks *shared, struct luge_runner *runner,
			    const struct luge_slot *slot)
{
	struct luge_calls *calls = shared->walker.calls;
	uint64_t sp = luge_slot_sp(slot);
	int error = 0;

	shared->actor = shared->walker.runner = runner;
	shared->walker.anchor_ticks = runner->walker->anchor_ticks;
	shared->walker.anchor_ns = runner->walker->anchor_ns;
	if (sp - calls->window_low >= calls->window_bytes)
		error = luge_calls_switch_stack(calls, sp, luge_slot_ticks(slot));
	if (!error)
		error = LUGE_TRY_RESERVE(&shared->visits, (size_t)calls->current->id + 1);
	if (!error && arrive(shared, slot)) {
		error = step(shared, slot);
		runner->walker->shared_stack = calls->current;
	}
	shared->actor = NULL;
	return error;
}

void luge_shared_stacks_drop(struct luge_shared_stacks *shared, struct luge_runner *runner,
			     uint64_t low, uint64_t high)
{
	shared->actor = runner;
	set_anchor(&shared->walker, shared->walker.trace->process.start.ticks);
	luge_calls_drop_stacks(shared->walker.calls, low, high, shared->walker.anchor_ticks);
	shared->actor = NULL;
}

/*
 * Format 1.0 does not say when a stack was declared, only that it was after the thread's last
 * slot. Another thread may still have been using those very bounds, which then need no change.
 */
static bool may_be_early(struct luge_shared_stacks *shared, const struct luge_runner *runner,
			 const struct luge_stack *known, struct luge_interval bounds)
{
	return shared->walker.trace->major == 1 && known->range.low == bounds.low &&
	       known->range.high == bounds.high && known->depth &&
	       visit_of(shared, known->id)->runner != runner;
}

int luge_shared_stacks_declare(struct luge_shared_stacks *shared, struct luge_runner *runner,
			       const struct luge_slot *slot, bool is_restated)
{
	struct luge_calls *calls = shared->walker.calls;
	struct luge_interval bounds = luge_declared_bounds(slot);
	struct luge_stack *stack = luge_stacks_above(&calls->stacks, bounds.low);

	if (luge_slot_is_stack_row(slot))
		return luge_calls_step(calls, slot);
	if (bounds.low == bounds.high ||
	    (stack && stack->range.low < bounds.high &&
	     (is_restated || may_be_early(shared, runner, stack, bounds))))
		return 0;
	luge_shared_stacks_drop(shared, runner, bounds.low, bounds.high);
	calls->window_bytes = 0;
	stack = luge_stacks_add(&calls->stacks, LUGE_STACK_COROUTINE, bounds.low, bounds.high);
	if (!stack)
		return -ENOMEM;
	stack->is_in_frame = luge_stack_contains(&runner->walker->calls->stacks.own, bounds.low);
	luge_stacks_set_aside(&calls->stacks, stack);
	return 0;
}

void luge_shared_stacks_advance(struct luge_shared_stacks *shared, uint64_t ticks)
{
	shared->ticks = LUGE_MAX(shared->ticks, ticks);
	if (luge_walker_has_changes(&shared->walker))
		luge_walker_pass_changes(&shared->walker, ticks);
}

static void ignore(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	(void)observer;
	(void)slot;
}

int luge_shared_stacks_init(struct luge_shared_stacks *shared, const struct walker *walker,
			    struct luge_runs *runs)
{
	static const struct luge_relay relay = {.enter = relay_enter, .leave = relay_leave};

	*shared = (struct luge_shared_stacks){.current_thread = walker->thread};
	if (luge_walker_init_beside(&shared->walker, walker) < 0)
		return -ENOMEM;
	luge_walker_restart(&shared->walker);
	shared->walker.relay = &relay;
	shared->walker.observer =
		(struct luge_calls_observer){.enter = on_enter, .leave = on_leave, .other = ignore};
	return luge_blind_spots_find(&shared->blind, runs);
}

void luge_shared_stacks_finish(struct luge_shared_stacks *shared)
{
	if (luge_walker_has_changes(&shared->walker))
		luge_walker_pass_changes(&shared->walker, LUGE_NEVER);
	shared->ticks = LUGE_NEVER;
	shared->is_at_end = true;
	luge_walker_end_calls(&shared->walker, LUGE_END_OPEN);
}

void luge_shared_stacks_release(struct luge_shared_stacks *shared)
{
	luge_walker_release(&shared->walker);
	luge_blind_spots_release(&shared->blind);
	free(shared->visits.items);
}
