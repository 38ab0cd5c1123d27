#include "lib/walk/interleave.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/walk/patch_changes.h"
#include "lib/walk/shared_stacks.h"
#include "lib/walk/thread.h"

struct member {
	struct luge_runner runner;
	uint64_t next_ticks; /* of its next slot that has a time */
	uint64_t end_sequence;
	uint64_t from_ns;  /* of the selection, as the visitor left it at the thread's beginning */
	bool is_visited;   /* the visitor is yet to be told of its end */
	bool is_restating; /* it has had no event since history was missing */
	struct luge_runs_place place;
	struct luge_run run;     /* what is left of it */
	struct luge_slot *slots; /* a copy, which `run` points into */
};

struct crew {
	struct luge_shared_stacks shared;
	/* The walker that first met a coroutine; it collects the totals of all. */
	struct walker *first;
	struct luge_runs *runs;
	struct luge_visitor nobody;
	LUGE_ARRAY(struct member) members;
	struct member **heap; /* of those that have slots left, by next_ticks */
	size_t heap_count;
};

static bool is_before(const struct member *a, const struct member *b)
{
	return a->next_ticks != b->next_ticks ? a->next_ticks < b->next_ticks : a < b;
}

static void sift_down(struct crew *crew, size_t index)
{
	struct member *member = crew->heap[index];

	for (size_t child; (child = 2 * index + 1) < crew->heap_count; index = child) {
		child += child + 1 < crew->heap_count &&
			 is_before(crew->heap[child + 1], crew->heap[child]);
		if (!is_before(crew->heap[child], member))
			break;
		crew->heap[index] = crew->heap[child];
	}
	crew->heap[index] = member;
}

static void keep_run(struct crew *crew, struct member *member, struct luge_run run)
{
	free(member->slots);
	member->slots = luge_xcalloc(run.count, sizeof(*run.slots));
	if (run.count)
		memcpy(member->slots, run.slots, run.count * sizeof(*run.slots));
	member->run = run;
	member->run.slots = member->slots;
	member->place = luge_runs_tell(crew->runs);
}

static void cross_gap(struct crew *crew, struct member *member, bool is_overwritten)
{
	luge_shared_stacks_turn_to(&crew->shared, &member->runner);
	luge_walker_cross_gap(member->runner.walker, is_overwritten);
	member->runner.gap_count++;
	member->is_restating = true;
}

static void give_up_calls(struct crew *crew, struct member *member)
{
	luge_walker_warn_of_depth(member->runner.walker);
	cross_gap(crew, member, false);
	member->run.count = 0;
}

static bool read_run(struct crew *crew, struct member *member)
{
	struct luge_run run;

	luge_runs_return(crew->runs, &member->place);
	if (crew->runs->sequence >= member->end_sequence || luge_runs_next(crew->runs, &run) <= 0)
		return false;
	keep_run(crew, member, run);
	if (run.follows_gap)
		cross_gap(crew, member, run.gap_is_overwritten);
	if (member->runner.is_selected)
		luge_progress_add(crew->first->progress, run.count + run.dropped_count);
	return true;
}

static void consume(struct member *member, size_t count)
{
	member->run.slots += count;
	member->run.count -= count;
}

/* Gives the next slots to the thread's own walker. */
static int feed_own(struct crew *crew, struct member *member, size_t count)
{
	struct luge_run part = member->run;

	part.count = count;
	consume(member, count);
	luge_shared_stacks_turn_to(&crew->shared, &member->runner);
	return luge_walker_feed_run(member->runner.walker, &part);
}

/* Brings the thread's walker to the time of a slot that goes elsewhere. */
static void bring_to(struct crew *crew, struct member *member, uint64_t ticks)
{
	struct walker *walker = member->runner.walker;

	if (luge_walker_has_changes(walker)) {
		luge_shared_stacks_turn_to(&crew->shared, &member->runner);
		luge_walker_reach(walker, ticks);
	}
	set_anchor(walker, member->run.anchor_ticks);
	advance(walker, ticks);
}

static int feed_shared(struct crew *crew, struct member *member, uint64_t ticks)
{
	struct walker *walker = member->runner.walker;
	const struct luge_slot *slot = member->run.slots;

	consume(member, 1);
	bring_to(crew, member, ticks);
	if (walker->calls.current->id) {
		luge_shared_stacks_turn_to(&crew->shared, &member->runner);
		luge_calls_leave_stacks(&walker->calls, ticks);
	}
	walker->calls.has_begun = true;
	return luge_shared_stacks_feed(&crew->shared, &member->runner, slot);
}

static int declare(struct crew *crew, struct member *member)
{
	const struct luge_slot *slot = member->run.slots;
	struct luge_interval bounds = luge_declared_bounds(slot);

	if (luge_slot_declares_coroutine(slot) &&
	    member->runner.walker->calls.stacks.own.range.high) {
		consume(member, 1);
		if (member->next_ticks && !member->is_restating)
			bring_to(crew, member, member->next_ticks);
		return luge_shared_stacks_declare(&crew->shared, &member->runner, slot,
						  member->is_restating);
	}
	/* A new thread has taken the memory of any coroutine that was there. */
	if (!member->is_restating && luge_slot_function(slot) == LUGE_STACK_THREAD &&
	    !member->runner.walker->calls.stacks.own.range.high)
		luge_shared_stacks_drop(&crew->shared, &member->runner, bounds.low, bounds.high);
	return feed_own(crew, member, 1);
}

/* Whether `sp` is on a stack of the thread's own. Sets the range where the same holds, if known. */
static bool is_own(struct crew *crew, struct member *member, uint64_t sp,
		   struct luge_interval *clear)
{
	const struct luge_stacks *shared = &crew->shared.walker.calls.stacks;
	const struct luge_calls *calls = &member->runner.walker->calls;
	const struct luge_stack *stack = luge_stacks_above(&calls->stacks, sp);

	*clear = (struct luge_interval){0};
	if (!calls->stacks.own.range.high || (stack && luge_stack_contains(stack, sp)))
		return true;
	if (!luge_stack_contains(&calls->stacks.own, sp))
		return false;
	stack = luge_stacks_above(shared, sp);
	if (stack && luge_stack_contains(stack, sp))
		return false;
	*clear = calls->stacks.own.range;
	if (stack)
		clear->high = LUGE_MIN(clear->high, stack->range.low);
	return true;
}

/* Feeds the next slot, which has a stack pointer, with the events up to a time that are like it. */
static int feed_frames(struct crew *crew, struct member *member, uint64_t limit_ticks)
{
	const struct luge_run *run = &member->run;
	struct walker *walker = member->runner.walker;
	uint64_t sp = luge_slot_sp(run->slots), ticks = luge_run_ticks(run, 0);
	struct luge_interval clear;
	const struct luge_stack *inner;
	size_t count = 1;

	if (luge_slot_is_event(luge_slot_kind(run->slots)))
		member->is_restating = false;
	if (!is_own(crew, member, sp, &clear))
		return feed_shared(crew, member, ticks);
	walker->shared_stack = NULL;
	/* A stack that was an array in a frame below `sp` has gone with that frame. */
	inner = luge_stacks_above(&crew->shared.walker.calls.stacks, clear.low);
	if (clear.high && inner && inner->range.low < sp && !member->is_restating) {
		bring_to(crew, member, ticks);
		luge_shared_stacks_drop(&crew->shared, &member->runner, clear.low, sp);
	}
	while (count < run->count && !member->is_restating &&
	       luge_slot_is_event(luge_slot_kind(&run->slots[count])) &&
	       luge_slot_sp(&run->slots[count]) - clear.low < clear.high - clear.low &&
	       luge_run_ticks(run, count) <= limit_ticks)
		count++;
	return feed_own(crew, member, count);
}

static int feed_next(struct crew *crew, struct member *member, uint64_t limit_ticks)
{
	unsigned kind = luge_slot_kind(member->run.slots);

	/* The walker skips a checkpoint that repeats what it has read. */
	if (member->runner.walker->calls.checkpoint_slots_left && !luge_slot_is_event(kind))
		return feed_own(crew, member, 1);
	if (kind == LUGE_SLOT_STACK)
		return declare(crew, member);
	if (luge_slot_has_frame(kind))
		return feed_frames(crew, member, limit_ticks);
	return feed_own(crew, member, 1);
}

/* Reads on up to a time. Returns false at the end of the thread. */
static bool take_turn(struct crew *crew, struct member *member, uint64_t limit_ticks)
{
	while (!luge_walker_is_past_window(member->runner.walker)) {
		if (!member->run.count) {
			if (!read_run(crew, member))
				return false;
			continue;
		}
		if (luge_slot_kind(member->run.slots) < LUGE_SLOT_FIRST_UNTIMED) {
			member->next_ticks = luge_run_ticks(&member->run, 0);
			if (member->next_ticks > limit_ticks)
				return true;
		}
		luge_shared_stacks_advance(&crew->shared, member->next_ticks);
		if (feed_next(crew, member, limit_ticks) < 0)
			give_up_calls(crew, member);
	}
	return false;
}

static void start(struct crew *crew, struct member *member)
{
	struct walker *walker = luge_xcalloc(1, sizeof(*walker));

	luge_walker_init_beside(walker, crew->first,
				member->runner.is_selected ? crew->shared.visitor : &crew->nobody);
	walker->selection.from_ns = member->from_ns;
	walker->shared = &crew->shared.walker;
	luge_walker_begin_thread(walker, crew->runs, member->runner.thread);
	member->runner.walker = walker;
	member->is_restating = crew->runs->sequence;
	member->place = luge_runs_tell(crew->runs);
}

static void end_visit(struct crew *crew, struct member *member)
{
	struct luge_visitor *visitor = crew->shared.visitor;

	if (!member->is_visited || member->runner.open_count)
		return;
	member->is_visited = false;
	luge_shared_stacks_turn_to(&crew->shared, &member->runner);
	if (visitor->thread_end)
		visitor->thread_end(visitor);
}

static void finish(struct crew *crew, struct member *member)
{
	struct luge_runner *runner = &member->runner;
	struct walker *walker = runner->walker;

	luge_shared_stacks_turn_to(&crew->shared, runner);
	runner->has_ended = walker->thread_has_ended;
	runner->last_end = luge_walker_end_thread(walker);
	runner->last = luge_running_totals_of(walker);
	if (runner->has_ended) {
		runner->last.now_ns = walker->thread_end_ns;
		runner->last_end = LUGE_END_OPEN;
	}
	runner->walker = NULL;
	free(member->slots);
	if (walker != crew->first) {
		crew->first->totals.calls += runner->is_selected ? walker->totals.calls : 0;
		crew->first->totals.paused_ns += runner->is_selected ? walker->totals.paused_ns : 0;
		luge_walker_release(walker);
		free(walker);
	}
	end_visit(crew, member);
}

static uint64_t first_ticks(struct luge_runs *runs, const struct luge_tracefile_thread *thread)
{
	uint64_t ticks = LUGE_NEVER;
	struct luge_run run;

	luge_runs_start(runs, thread);
	while (ticks == LUGE_NEVER && luge_runs_next(runs, &run) > 0)
		ticks = luge_run_first_ticks(&run);
	return ticks == LUGE_NEVER ? 0 : ticks;
}

/*
 * Adds a thread's slots up to `end_sequence`. The visitor sees the thread only if that is
 * UINT64_MAX.
 */
static void enlist(struct crew *crew, struct luge_tracefile_thread *thread, uint64_t end_sequence)
{
	struct luge_selection *selection = crew->first->walk_selection;
	struct luge_visitor *visitor = crew->shared.visitor;
	bool is_selected =
		end_sequence == UINT64_MAX && luge_selection_has_thread(selection, thread);

	if (is_selected) {
		crew->first->totals.threads++;
		crew->shared.visited_thread = thread;
		if (visitor->thread_begin)
			visitor->thread_begin(visitor, crew->first->trace, thread);
	}
	*LUGE_PUSH(&crew->members) = (struct member){
		.runner = {.thread = thread, .is_selected = is_selected},
		.next_ticks = first_ticks(crew->runs, thread),
		.end_sequence = end_sequence,
		.from_ns = selection->from_ns,
		.is_visited = is_selected,
	};
}

static void run_all(struct crew *crew)
{
	crew->heap_count = crew->members.count;
	crew->heap = (struct member **)luge_xcalloc(crew->heap_count, sizeof(struct member *));
	for (size_t i = crew->heap_count; i--;) {
		crew->heap[i] = &crew->members.items[i];
		sift_down(crew, i);
	}
	while (crew->heap_count) {
		struct member *member = crew->heap[0];
		uint64_t limit_ticks = LUGE_NEVER;

		for (size_t i = 1; i <= 2 && i < crew->heap_count; i++)
			limit_ticks = LUGE_MIN(limit_ticks, crew->heap[i]->next_ticks);
		if (!member->runner.walker)
			start(crew, member);
		if (!take_turn(crew, member, limit_ticks)) {
			finish(crew, member);
			crew->heap[0] = crew->heap[--crew->heap_count];
		}
		sift_down(crew, 0);
	}
	free((void *)crew->heap);
}

void luge_walker_interleave(struct walker *walker, struct luge_runs *runs,
			    const struct luge_run *rest, const uint64_t *unread_slots)
{
	struct crew *crew = luge_xcalloc(1, sizeof(*crew));
	struct luge_tracefile *trace = walker->trace;
	struct member *first = LUGE_PUSH(&crew->members);
	bool has_time = luge_slot_kind(rest->slots) < LUGE_SLOT_FIRST_UNTIMED;
	/* A declaration has the time of the slot before it. */
	uint64_t last_ticks =
		walker->calls.last_ticks ? luge_run_extend(rest, walker->calls.last_ticks) : 0;

	crew->first = walker;
	crew->runs = runs;
	*first = (struct member){
		.runner = {.thread = walker->thread, .is_selected = true, .walker = walker},
		.next_ticks = has_time ? luge_run_ticks(rest, 0) : last_ticks,
		.end_sequence = UINT64_MAX,
		.is_visited = true,
		.is_restating = walker->follows_loss && !walker->calls.event_count,
	};
	keep_run(crew, first, *rest);
	luge_shared_stacks_init(&crew->shared, walker, runs);
	walker->shared = &crew->shared.walker;
	for (size_t i = 0; i < trace->threads.count; i++) {
		if (unread_slots[i] && !trace->threads.items[i].is_superseded)
			enlist(crew, &trace->threads.items[i], unread_slots[i]);
	}
	run_all(crew);
	luge_shared_stacks_finish(&crew->shared);
	for (size_t i = 0; i < crew->members.count; i++)
		end_visit(crew, &crew->members.items[i]);
	walker->totals.calls += crew->shared.call_count;
	walker->shared = NULL;
	walker->shared_stack = NULL;
	free(crew->members.items);
	free(crew);
}
