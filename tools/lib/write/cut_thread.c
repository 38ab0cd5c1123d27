#include "lib/write/cut_thread.h"

#include <stdlib.h>
#include <string.h>

#include "calls/checkpoint.h"
#include "lib/trace/runs.h"
#include "lib/write/chunks.h"
#include "lib/write/redact.h"

/* Follows the open calls, and when those on the thread's own stack began. */
struct tracker {
	struct luge_calls_observer observer;
	struct luge_calls calls;
	LUGE_ARRAY(uint64_t) entry_ticks;
	uint64_t latest_ticks; /* of an entry or an end */
	bool has_coroutines;
};

/* Slots are counted from the first that the runs give. */
struct plan {
	uint64_t seek_ns; /* 0 to read from the thread's start */
	uint64_t first;   /* a checkpoint stands for the slots before this one */
	uint64_t end;
	/* The captures between these are those of the events in the window. */
	uint64_t captures_first;
	uint64_t captures_end;
	bool is_in_window;
	bool has_coroutines;
};

struct copier {
	struct luge_thread_cutter *cutter;
	const struct plan *plan;
	struct luge_events_record record;
	struct luge_slot *slots; /* of the next chunk */
	size_t count;
	uint64_t now_ns;
	bool keeps_text; /* of the latest mark or event */
};

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	struct tracker *tracker = LUGE_CONTAINER_OF(observer, struct tracker, observer);

	(void)function;
	(void)entered;
	tracker->latest_ticks = ticks;
	tracker->has_coroutines |= luge_stack_is_coroutine(stack);
	if (!stack->id)
		*LUGE_PUSH(&tracker->entry_ticks) = ticks;
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	struct tracker *tracker = LUGE_CONTAINER_OF(observer, struct tracker, observer);

	(void)end;
	tracker->latest_ticks = ticks;
	tracker->entry_ticks.count -= !stack->id;
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	(void)observer;
	(void)slot;
}

/* With its true start, a frame meets the same patch changes and call filter as in the source. */
static uint64_t stamp(const struct luge_calls_observer *observer, const struct luge_stack *stack,
		      size_t depth)
{
	const struct tracker *tracker = LUGE_CONTAINER_OF(observer, struct tracker, observer);

	return stack->id ? tracker->latest_ticks : tracker->entry_ticks.items[depth - 1];
}

/* The tracker is all zeros, or has met a gap. The bounds of the thread's stack outlast that. */
static void restart(struct tracker *tracker)
{
	struct luge_interval own = tracker->calls.stacks.own.range;

	if (tracker->observer.enter)
		luge_calls_release(&tracker->calls);
	tracker->observer = (struct luge_calls_observer){on_enter, on_leave, on_other, stamp};
	tracker->entry_ticks.count = 0;
	luge_check_memory(
		luge_calls_init(&tracker->calls, &luge_libc_allocator, &tracker->observer));
	tracker->calls.stacks.own.range = own;
}

/* As in the reader, a stack that is too deep to follow is a gap. */
static void track(struct tracker *tracker, const struct luge_slot *slot)
{
	tracker->has_coroutines |= luge_slot_declares_coroutine(slot);
	if (!luge_calls_step(&tracker->calls, slot))
		return;
	if (!luge_stack_is_full(tracker->calls.current))
		luge_fail_out_of_memory();
	restart(tracker);
}

static void release(struct tracker *tracker)
{
	luge_calls_release(&tracker->calls);
	free(tracker->entry_ticks.items);
}

/* Only all threads' slots together say where a coroutine that can move between them has got to. */
static bool has_checkpoint(const struct luge_thread_cutter *cutter, const struct tracker *tracker)
{
	return !(tracker->has_coroutines && cutter->has_several_threads) &&
	       luge_calls_checkpoint_count(&tracker->calls) <= LUGE_CHECKPOINT_MAX_SLOTS;
}

/* The thread's time after the slot, rounded as the reader does it. */
static uint64_t time_after(const struct luge_thread_cutter *cutter, const struct luge_run *run,
			   const struct luge_slot *slot, uint64_t now_ns)
{
	const struct luge_tracefile *clock = cutter->clock;
	double ns;

	if (luge_slot_kind(slot) >= LUGE_SLOT_FIRST_UNTIMED)
		return now_ns;
	ns = (double)luge_ticks_since(luge_slot_ticks(slot), run->anchor_ticks) *
	     clock->ns_per_tick;
	if (__builtin_fabs(ns) >= (double)LUGE_TRACEFILE_MAX_NS)
		return now_ns;
	return (uint64_t)LUGE_MAX(
		(int64_t)now_ns,
		(int64_t)luge_tracefile_ns(clock, run->anchor_ticks, run->anchor_ticks) +
			(int64_t)ns);
}

static uint64_t to_ns_of(const struct luge_thread_cutter *cutter)
{
	return cutter->cut.to_ns ? cutter->cut.to_ns : UINT64_MAX;
}

static bool next_run(struct luge_runs *runs, struct luge_run *run)
{
	int status = luge_runs_next(runs, run);

	luge_check_memory(LUGE_MIN(status, 0));
	return status;
}

static void start(struct luge_runs *runs, const struct luge_tracefile_thread *thread,
		  const struct plan *plan)
{
	luge_runs_start(runs, thread);
	if (plan->seek_ns)
		luge_runs_seek(runs, plan->seek_ns);
}

struct planner {
	const struct luge_thread_cutter *cutter;
	struct plan plan;
	struct tracker tracker;
	uint64_t now_ns;
	uint64_t paused_ticks; /* as of the latest event up to the window's end */
	bool has_begun;        /* by then */
	bool has_ended;
};

/* Takes the slot at the plan's end. Returns false if no later one is needed. */
static bool plan_slot(struct planner *planner, const struct luge_slot *slot)
{
	const struct luge_thread_cutter *cutter = planner->cutter;
	const struct luge_calls *calls = &planner->tracker.calls;
	struct plan *plan = &planner->plan;
	unsigned kind = luge_slot_kind(slot);
	uint64_t now_ns = planner->now_ns, to_ns = to_ns_of(cutter);

	if (luge_slot_is_event(kind) && now_ns < cutter->cut.from_ns) {
		plan->captures_first = plan->end;
		if (has_checkpoint(cutter, &planner->tracker))
			plan->first = plan->end;
	}
	track(&planner->tracker, slot);
	plan->end++;
	planner->has_ended |= kind == LUGE_SLOT_THREAD_END;
	planner->has_begun |= kind < LUGE_SLOT_FIRST_UNTIMED && now_ns <= to_ns;
	if (!luge_slot_is_event(kind))
		return true;
	if (now_ns <= to_ns) {
		plan->captures_end = plan->end;
		planner->paused_ticks = calls->paused_ticks;
		return true;
	}
	/* The call filter must see whether the open calls come to last long enough. */
	return now_ns - to_ns <=
	       cutter->clock->call_filter.min_ns +
		       (cutter->clock->call_filter.min_ns
				? luge_tracefile_span_ns(cutter->clock,
							 calls->paused_ticks -
								 planner->paused_ticks)
				: 0);
}

static struct plan make_plan(const struct luge_thread_cutter *cutter, struct luge_runs *runs,
			     const struct luge_tracefile_thread *thread, uint64_t seek_ns)
{
	struct planner planner = {.cutter = cutter, .plan.seek_ns = seek_ns};
	bool goes_on = true;
	struct luge_run run;

	restart(&planner.tracker);
	for (start(runs, thread, &planner.plan); goes_on && next_run(runs, &run);) {
		if (run.follows_gap)
			restart(&planner.tracker);
		for (size_t i = 0; i < run.count && goes_on; i++) {
			planner.now_ns = time_after(cutter, &run, &run.slots[i], planner.now_ns);
			goes_on = plan_slot(&planner, &run.slots[i]);
		}
	}
	/* A gap may follow the last slot. */
	planner.plan.end = goes_on ? UINT64_MAX : planner.plan.end;
	planner.plan.has_coroutines = planner.tracker.has_coroutines;
	planner.plan.is_in_window =
		planner.has_begun &&
		(planner.now_ns >= cutter->cut.from_ns ||
		 (!planner.has_ended && runs->home->duration_ns >= cutter->cut.from_ns) ||
		 (planner.plan.has_coroutines && cutter->has_several_threads));
	release(&planner.tracker);
	return planner.plan;
}

/* The arguments and texts of what lies outside the window are no part of the cut. */
static void copy_slot(struct copier *copier, struct luge_slot slot, uint64_t index)
{
	const struct luge_thread_cutter *cutter = copier->cutter;
	unsigned kind = luge_slot_kind(&slot);
	bool is_private = cutter->cut.is_redacted;

	if (kind >= LUGE_SLOT_MARK && kind <= LUGE_SLOT_WIDE_EVENT)
		copier->keeps_text =
			copier->now_ns >= cutter->cut.from_ns && copier->now_ns <= to_ns_of(cutter);
	if ((kind >= LUGE_SLOT_MARK && kind <= LUGE_SLOT_WIDE_EVENT) || kind == LUGE_SLOT_TEXT)
		is_private |= !copier->keeps_text;
	if (luge_slot_is_capture(kind) &&
	    (index < copier->plan->captures_first || index >= copier->plan->captures_end))
		return;
	if (!is_private || luge_redact_slot(&slot))
		copier->slots[copier->count++] = slot;
}

static void put_chunk(struct copier *copier, uint64_t anchor_ticks)
{
	struct luge_thread_cutter *cutter = copier->cutter;
	const struct luge_tracefile *clock = cutter->clock;

	copier->record.anchor = (struct luge_anchor){
		anchor_ticks,
		clock->process.start.ns + luge_tracefile_ns(clock, anchor_ticks, anchor_ticks)};
	luge_put_events(cutter->out, cutter->packer, &copier->record, copier->slots, copier->count);
	copier->count = 0;
}

/* A jump in the sequence is a gap, and the count of events gives its size. */
static void put_gap(struct copier *copier, uint64_t lost_events)
{
	copier->count = copier->record.checkpoint_count = 0;
	copier->record.sequence += lost_events + 1;
	copier->record.events_before += lost_events;
}

/* Nothing says which gap lacks which events, so each gets all that are known of by then. */
static uint64_t take_lost_events(struct luge_runs *runs, uint64_t *known)
{
	uint64_t lost = *known;

	for (size_t i = 0; i < runs->damage.count; i++)
		lost += runs->damage.items[i].lost_events;
	runs->damage.count = 0;
	*known = 0;
	return lost;
}

/* Follows the slots before the plan's first. Returns how many of the run's those are. */
static size_t pass_over(struct copier *copier, struct tracker *tracker, const struct luge_run *run,
			uint64_t index)
{
	size_t count = (size_t)LUGE_MIN(run->count, copier->plan->first - index);

	if (run->follows_gap)
		restart(tracker);
	for (size_t i = 0; i < count; i++) {
		copier->now_ns = time_after(copier->cutter, run, &run->slots[i], copier->now_ns);
		track(tracker, &run->slots[i]);
	}
	if (count < run->count) {
		copier->count = luge_calls_checkpoint_count(&tracker->calls);
		copier->record.checkpoint_count = (uint32_t)copier->count;
		luge_calls_checkpoint(&tracker->calls, copier->slots);
	}
	return count;
}

/* Returns how many of the run's slots that took. */
static size_t take_checkpoint(struct copier *copier, const struct luge_run *run)
{
	if (run->checkpoint_count) {
		memcpy(copier->slots, run->slots, run->checkpoint_count * sizeof(*run->slots));
		copier->count = run->checkpoint_count;
		copier->record.checkpoint_count = (uint32_t)run->checkpoint_count;
	}
	return run->checkpoint_count;
}

static void copy_runs(struct copier *copier, struct luge_runs *runs, uint64_t lost_events)
{
	const struct plan *plan = copier->plan;
	struct tracker tracker = {0};
	struct luge_run run;

	restart(&tracker);
	for (uint64_t index = 0; index < plan->end && next_run(runs, &run); index += run.count) {
		bool is_early = plan->first && index <= plan->first;
		bool has_gap = run.follows_gap && !is_early;
		size_t i;

		if (has_gap) {
			copier->cutter->lacks_events |= !run.gap_is_overwritten;
			put_gap(copier,
				run.gap_is_overwritten ? 0 : take_lost_events(runs, &lost_events));
		}
		i = is_early ? pass_over(copier, &tracker, &run, index)
			     : take_checkpoint(copier, &run);
		for (; i < run.count && index + i < plan->end; i++) {
			copier->now_ns =
				time_after(copier->cutter, &run, &run.slots[i], copier->now_ns);
			copy_slot(copier, run.slots[i], index + i);
		}
		if (has_gap || copier->count > copier->record.checkpoint_count)
			put_chunk(copier, run.anchor_ticks);
	}
	release(&tracker);
}

static void copy(struct luge_thread_cutter *cutter, struct luge_runs *runs,
		 const struct luge_tracefile_thread *thread, const struct plan *plan)
{
	struct copier copier = {.cutter = cutter,
				.plan = plan,
				.record.thread = {.serial = thread->serial, .tid = thread->tid},
				.slots = luge_xcalloc(LUGE_CHUNK_MAX_SLOTS, sizeof(*copier.slots))};
	uint64_t first_sequence;

	memcpy(copier.record.thread.name, thread->name, sizeof(copier.record.thread.name));
	luge_runs_start(runs, thread);
	first_sequence = runs->sequence;
	start(runs, thread, plan);
	runs->damage.count = 0;
	/* What a ring has overwritten matters only if the window reaches back to it. */
	if (!plan->first && runs->sequence == first_sequence) {
		copier.record.sequence = first_sequence;
		copier.record.events_before = runs->thread->overwritten_events;
	}
	copy_runs(&copier, runs, thread->lost_events);
	/* Damage may have hidden its end, and then its open calls are cut. */
	if (plan->end == UINT64_MAX && !runs->home->stop_cause &&
	    !luge_thread_is_known_to_end(runs->home, thread)) {
		put_gap(&copier, 0);
		put_chunk(&copier, copier.record.anchor.ticks);
	}
	cutter->thread_count++;
	cutter->has_coroutines |= plan->has_coroutines;
	free(copier.slots);
}

void luge_cut_thread(struct luge_thread_cutter *cutter, const struct luge_tracefile *trace,
		     const struct luge_tracefile_thread *thread)
{
	/* A checkpoint does not say when its calls began, which a minimum duration needs. */
	uint64_t seek_ns = trace->call_filter.min_ns ? 0 : cutter->cut.from_ns;
	struct luge_runs runs;
	struct plan plan;

	luge_check_memory(luge_runs_open(&runs, trace));
	plan = make_plan(cutter, &runs, thread, seek_ns);
	if (seek_ns && plan.has_coroutines && cutter->has_several_threads)
		plan = make_plan(cutter, &runs, thread, 0);
	if (plan.is_in_window)
		copy(cutter, &runs, thread, &plan);
	luge_runs_close(&runs);
}
