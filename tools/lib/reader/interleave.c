#include "lib/reader/interleave.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/reader/patch_changes.h"
#include "lib/reader/shared_stacks.h"
#include "lib/reader/thread.h"

enum {
	STEP_SLOTS = 512,
};

struct member {
	struct luge_runner runner;
	uint64_t next_ticks; /* of its next slot that has a time */
	uint64_t end_sequence;
	uint64_t from_ns;  /* of its stretch */
	bool is_open;      /* it has begun among the items, and not ended */
	bool is_restating; /* it has had no event since history was missing */
	struct luge_runs_place place;
	struct luge_run run;     /* what is left of it */
	struct luge_slot *slots; /* a copy, which `run` points into */
};

struct luge_crew {
	struct luge_shared_stacks shared;
	struct walker *first; /* that met a coroutine */
	struct luge_output *output;
	struct luge_runs *runs;
	struct member *members;
	size_t member_count;
	struct member **heap; /* of those that have slots left, by next_ticks */
	size_t heap_count;
	/* The first of the heap has its turn up to this time, which one step may not finish. */
	uint64_t limit_ticks;
	bool is_in_turn;
	size_t slots_fed; /* in this step */
};

static bool is_before(const struct member *a, const struct member *b)
{
	return a->next_ticks != b->next_ticks ? a->next_ticks < b->next_ticks : a < b;
}

static void sift_down(struct luge_crew *crew, size_t index)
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

static void keep_run(struct luge_crew *crew, struct member *member, struct luge_run run)
{
	free(member->slots);
	member->slots = malloc((run.count + 1) * sizeof(*run.slots));
	if (!luge_output_check(crew->output, member->slots ? 0 : -ENOMEM))
		run.count = 0;
	if (run.count)
		memcpy(member->slots, run.slots, run.count * sizeof(*run.slots));
	member->run = run;
	member->run.slots = member->slots;
	member->place = luge_runs_tell(crew->runs);
}

static void cross_gap(struct luge_crew *crew, struct member *member, bool is_overwritten)
{
	luge_shared_stacks_turn_to(&crew->shared, &member->runner);
	luge_walker_cross_gap(member->runner.walker, is_overwritten);
	member->runner.gap_count++;
	member->is_restating = true;
}

static void give_up_calls(struct luge_crew *crew, struct member *member)
{
	if (!luge_stack_is_full(member->runner.walker->calls->current) &&
	    !luge_stack_is_full(crew->shared.walker.calls->current)) {
		luge_output_check(crew->output, -ENOMEM);
		return;
	}
	member->runner.walker->thread_findings.is_too_deep = true;
	cross_gap(crew, member, false);
	member->run.count = 0;
}

static bool read_run(struct luge_crew *crew, struct member *member)
{
	struct luge_run run;

	luge_runs_return(crew->runs, &member->place);
	if (crew->runs->sequence >= member->end_sequence ||
	    !luge_walker_read_run(member->runner.walker, crew->runs, &run))
		return false;
	keep_run(crew, member, run);
	if (run.follows_gap)
		cross_gap(crew, member, run.gap_is_overwritten);
	return true;
}

static void consume(struct luge_crew *crew, struct member *member, size_t count)
{
	crew->slots_fed += count;
	member->run.slots += count;
	member->run.count -= count;
}

/* Gives the next slots to the thread's own walker. */
static int feed_own(struct luge_crew *crew, struct member *member, size_t count)
{
	struct luge_run part = member->run;

	part.count = count;
	consume(crew, member, count);
	luge_shared_stacks_turn_to(&crew->shared, &member->runner);
	return luge_walker_feed_run(member->runner.walker, &part);
}

/* Brings the thread's walker to the time of a slot that goes elsewhere. */
static void bring_to(struct luge_crew *crew, struct member *member, uint64_t ticks)
{
	struct walker *walker = member->runner.walker;

	if (luge_walker_has_changes(walker)) {
		luge_shared_stacks_turn_to(&crew->shared, &member->runner);
		luge_walker_reach(walker, ticks);
	}
	set_anchor(walker, member->run.anchor_ticks);
	advance(walker, ticks);
}

static int feed_shared(struct luge_crew *crew, struct member *member, uint64_t ticks)
{
	struct walker *walker = member->runner.walker;
	const struct luge_slot *slot = member->run.slots;

	consume(crew, member, 1);
	bring_to(crew, member, ticks);
	if (walker->calls->current->id) {
		luge_shared_stacks_turn_to(&crew->shared, &member->runner);
		luge_calls_leave_stacks(walker->calls, ticks);
	}
	walker->calls->has_begun = true;
	return luge_shared_stacks_feed(&crew->shared, &member->runner, slot);
}

static int declare(struct luge_crew *crew, struct member *member)
{
	const struct luge_slot *slot = member->run.slots;
	struct luge_interval bounds = luge_declared_bounds(slot);

	if (luge_slot_declares_coroutine(slot) &&
	    member->runner.walker->calls->stacks.own.range.high) {
		consume(crew, member, 1);
		if (member->next_ticks && !member->is_restating)
			bring_to(crew, member, member->next_ticks);
		return luge_shared_stacks_declare(&crew->shared, &member->runner, slot,
						  member->is_restating);
	}
	/* A new thread has taken the memory of any coroutine that was there. */
	if (!member->is_restating && luge_slot_function(slot) == LUGE_STACK_THREAD &&
	    !member->runner.walker->calls->stacks.own.range.high)
		luge_shared_stacks_drop(&crew->shared, &member->runner, bounds.low, bounds.high);
	return feed_own(crew, member, 1);
}

/* Whether `sp` is on a stack of the thread's own. Sets the range where the same holds, if known. */
static bool is_own(struct luge_crew *crew, struct member *member, uint64_t sp,
		   struct luge_interval *clear)
{
	const struct luge_stacks *shared = &crew->shared.walker.calls->stacks;
	const struct luge_calls *calls = member->runner.walker->calls;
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
static int feed_frames(struct luge_crew *crew, struct member *member, uint64_t limit_ticks)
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
	inner = luge_stacks_above(&crew->shared.walker.calls->stacks, clear.low);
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

static int feed_next(struct luge_crew *crew, struct member *member, uint64_t limit_ticks)
{
	unsigned kind = luge_slot_kind(member->run.slots);

	/* The walker skips a checkpoint that repeats what it has read. */
	if (member->runner.walker->calls->checkpoint_slots_left && !luge_slot_is_event(kind))
		return feed_own(crew, member, 1);
	if (kind == LUGE_SLOT_STACK)
		return declare(crew, member);
	if (luge_slot_has_frame(kind))
		return feed_frames(crew, member, limit_ticks);
	return feed_own(crew, member, 1);
}

/* Feeds some slots of a turn, and says if that is over. Returns false at the end of the thread. */
static bool take_turn(struct luge_crew *crew, struct member *member)
{
	if (luge_walker_is_past_window(member->runner.walker))
		return false;
	if (!member->run.count)
		return read_run(crew, member);
	if (luge_slot_kind(member->run.slots) < LUGE_SLOT_FIRST_UNTIMED) {
		member->next_ticks = luge_run_ticks(&member->run, 0);
		crew->is_in_turn = member->next_ticks <= crew->limit_ticks;
	}
	if (!crew->is_in_turn)
		return true;
	luge_shared_stacks_advance(&crew->shared, member->next_ticks);
	if (feed_next(crew, member, crew->limit_ticks) < 0)
		give_up_calls(crew, member);
	return true;
}

static int start(struct luge_crew *crew, struct member *member)
{
	struct walker *walker = malloc(sizeof(*walker));

	member->runner.walker = walker;
	if (!walker || luge_walker_init_beside(walker, crew->first) < 0)
		return -ENOMEM;
	walker->is_silent = !member->runner.is_selected;
	luge_walker_set_window(walker, member->from_ns);
	walker->shared = &crew->shared.walker;
	luge_walker_begin_thread(walker, crew->runs, member->runner.thread);
	member->is_restating = crew->runs->sequence;
	member->place = luge_runs_tell(crew->runs);
	return crew->output->error;
}

/* A thread ends among the items only once its calls on shared stacks have. */
static void close_member(struct luge_crew *crew, struct member *member)
{
	if (!member->is_open || member->runner.open_count)
		return;
	member->is_open = false;
	luge_shared_stacks_turn_to(&crew->shared, &member->runner);
	give(crew->first, (struct luge_item){.kind = LUGE_ITEM_THREAD_END});
}

static void dismiss(struct luge_crew *crew, struct member *member)
{
	if (member->runner.walker && member->runner.walker != crew->first) {
		luge_walker_release(member->runner.walker);
		free(member->runner.walker);
	}
	member->runner.walker = NULL;
	free(member->slots);
	member->slots = NULL;
}

static void finish(struct luge_crew *crew, struct member *member)
{
	struct luge_runner *runner = &member->runner;
	struct walker *walker = runner->walker;

	luge_shared_stacks_turn_to(&crew->shared, runner);
	runner->has_ended = walker->thread_has_ended;
	runner->last_end = luge_walker_end_thread(walker, true);
	runner->last = walker->running;
	if (runner->has_ended) {
		runner->last.now_ns = walker->thread_end_ns;
		runner->last_end = LUGE_END_OPEN;
	}
	dismiss(crew, member);
	close_member(crew, member);
}

static int begin_turn(struct luge_crew *crew)
{
	crew->is_in_turn = true;
	crew->limit_ticks = LUGE_NEVER;
	for (size_t i = 1; i <= 2 && i < crew->heap_count; i++)
		crew->limit_ticks = LUGE_MIN(crew->limit_ticks, crew->heap[i]->next_ticks);
	return crew->heap[0]->runner.walker ? 0 : start(crew, crew->heap[0]);
}

bool luge_crew_step(struct luge_crew *crew)
{
	for (crew->slots_fed = 0; crew->heap_count;) {
		struct member *member = crew->heap[0];

		if (crew->slots_fed >= STEP_SLOTS || crew->output->error ||
		    (!crew->is_in_turn && !luge_output_check(crew->output, begin_turn(crew))))
			return true;
		if (!take_turn(crew, member)) {
			finish(crew, member);
			crew->heap[0] = crew->heap[--crew->heap_count];
			crew->is_in_turn = false;
		}
		if (!crew->is_in_turn)
			sift_down(crew, 0);
	}
	luge_shared_stacks_finish(&crew->shared);
	for (size_t i = 0; i < crew->member_count; i++)
		close_member(crew, &crew->members[i]);
	return false;
}

/*
 * Gives each of the trace's threads a member, at its index plus one. A thread that has been read
 * needs only the slots that were passed over, and gives no items.
 */
static void list_members(struct luge_crew *crew, const struct luge_stretch *stretches,
			 size_t stretch_count)
{
	const struct luge_tracefile *trace = crew->first->trace;
	const struct luge_tracefile_thread *threads = trace->threads.items;
	const struct luge_findings *findings = &crew->output->findings;
	struct member *members = crew->members + 1;

	for (size_t i = 0; i < trace->threads.count; i++)
		members[i] = (struct member){
			.runner.thread = &threads[i],
			.end_sequence = threads[i].is_superseded ? 0 : UINT64_MAX,
			.from_ns = crew->shared.walker.selection.from_ns,
		};
	for (size_t i = findings->threads.count; i-- && findings->threads.items[i].trace == trace;)
		members[findings->threads.items[i].thread - threads].end_sequence =
			findings->threads.items[i].unread_slots;
	members[crew->first->thread - threads].end_sequence =
		crew->first->thread_findings.unread_slots;
	for (size_t i = 0; i < stretch_count; i++) {
		struct member *member = &members[stretches[i].thread - threads];

		member->is_open = member->runner.is_selected = member->end_sequence == UINT64_MAX;
		member->from_ns = stretches[i].from_ns;
	}
}

static void enlist(struct luge_crew *crew, struct member *member)
{
	uint64_t ticks = luge_runs_first_ticks(crew->runs, member->runner.thread);

	member->next_ticks = ticks == LUGE_NEVER ? 0 : ticks;
	crew->heap[crew->heap_count++] = member;
	if (!member->is_open)
		return;
	crew->output->findings.totals.threads++;
	crew->shared.current_thread = member->runner.thread;
	luge_walker_give_thread(crew->first, LUGE_ITEM_THREAD_BEGIN, member->runner.thread);
}

static void enlist_first(struct luge_crew *crew, const struct luge_run *rest)
{
	struct walker *walker = crew->first;
	bool has_time = luge_slot_kind(rest->slots) < LUGE_SLOT_FIRST_UNTIMED;
	/* A declaration has the time of the slot before it. */
	uint64_t last_ticks =
		walker->calls->last_ticks ? luge_run_extend(rest, walker->calls->last_ticks) : 0;

	crew->members[0] = (struct member){
		.runner = {.thread = walker->thread, .is_selected = true, .walker = walker},
		.next_ticks = has_time ? luge_run_ticks(rest, 0) : last_ticks,
		.end_sequence = UINT64_MAX,
		.is_open = true,
		.is_restating = walker->follows_loss && !walker->calls->event_count,
	};
	keep_run(crew, crew->members, *rest);
	crew->heap[crew->heap_count++] = crew->members;
}

int luge_crew_create(struct walker *walker, struct luge_runs *runs, const struct luge_run *rest,
		     const struct luge_stretch *stretches, size_t stretch_count,
		     struct luge_crew **created)
{
	struct luge_crew *crew = *created = calloc(1, sizeof(*crew));
	size_t count = walker->trace->threads.count + 1;

	if (!crew)
		return -ENOMEM;
	crew->first = walker;
	crew->output = walker->output;
	crew->runs = runs;
	crew->members = calloc(count, sizeof(*crew->members));
	crew->heap = (struct member **)calloc(count, sizeof(struct member *));
	if (!crew->members || !crew->heap)
		return -ENOMEM;
	crew->member_count = count;
	enlist_first(crew, rest);
	if (luge_shared_stacks_init(&crew->shared, walker, runs) < 0)
		return -ENOMEM;
	walker->shared = &crew->shared.walker;
	list_members(crew, stretches, stretch_count);
	for (size_t i = 1; i < count; i++) {
		if (crew->members[i].end_sequence)
			enlist(crew, &crew->members[i]);
	}
	for (size_t i = crew->heap_count; i--;)
		sift_down(crew, i);
	return runs->error;
}

void luge_crew_free(struct luge_crew *crew)
{
	if (!crew)
		return;
	for (size_t i = 0; i < crew->member_count; i++)
		dismiss(crew, &crew->members[i]);
	luge_shared_stacks_release(&crew->shared);
	crew->first->shared = NULL;
	crew->first->shared_stack = NULL;
	free(crew->members);
	free((void *)crew->heap);
	free(crew);
}
