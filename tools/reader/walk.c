#include "reader/walk.h"

#include <errno.h>
#include <stdlib.h>

#include "reader/meanings.h"
#include "reader/runs.h"
#include "ui/progress.h"

enum {
	REPEAT_SEARCH_STRIDE = 15,
	MAX_NS_PER_TICK = 64,
};

/* A call that has passed the function and depth filters. */
struct frame {
	struct luge_call call;
	struct luge_meaning *meaning;
	uint32_t id;
	uint64_t paused_before_ns;
	uint64_t children_ns;
	size_t hidden_above; /* how many open calls above it, and below the next frame, have not */
};

struct lane {
	LUGE_ARRAY(struct frame) frames;
	size_t announced; /* the visitor has been told of this many frames */
	size_t hidden_below;
};

struct walker {
	struct luge_calls_observer observer;
	struct luge_recording *recording;
	struct luge_selection *selection;
	struct luge_visitor *visitor;
	struct luge_walk_totals totals;
	struct luge_progress progress;

	struct luge_trace *trace;
	uint64_t trace_start_ns;
	struct luge_meanings meanings;

	LUGE_ARRAY(struct lane) lanes;  /* by stack id */
	struct luge_map open_elsewhere; /* by stack and function id: as open_on_own_stack */
	double ns_per_tick;
	uint64_t anchor_ticks;
	int64_t anchor_ns;
	uint64_t now_ns; /* never goes back */
	bool in_pause;
	bool at_thread_end;
	uint64_t paused_ns;
};

const char *luge_end_name(enum luge_end end)
{
	static const char *const names[] = {
		[LUGE_END_RETURN] = "return",   [LUGE_END_TAIL] = "tail",
		[LUGE_END_UNWOUND] = "unwound", [LUGE_END_OPEN] = "open",
		[LUGE_END_CUT] = "cut",
	};

	return names[end];
}

const char *luge_stack_kind_name(enum luge_stack_kind kind)
{
	static const char *const names[] = {
		[LUGE_STACK_THREAD] = "thread",
		[LUGE_STACK_SIGNAL] = "signal",
		[LUGE_STACK_COROUTINE] = "coroutine",
		[LUGE_STACK_INFERRED] = "coroutine",
	};

	return names[kind];
}

static struct walker *walker_of(struct luge_calls_observer *observer)
{
	return LUGE_CONTAINER_OF(observer, struct walker, observer);
}

/* Cores can disagree by a few ticks, and a thread's time must not go back. */
static inline uint64_t time_at(const struct walker *walker, uint64_t earliest_ns, uint64_t ticks)
{
	int64_t ns = walker->anchor_ns +
		     (int64_t)((double)luge_ticks_since(ticks, walker->anchor_ticks) *
			       walker->ns_per_tick);

	return (uint64_t)LUGE_MAX((int64_t)earliest_ns, ns);
}

static inline uint64_t advance(struct walker *walker, uint64_t ticks)
{
	walker->now_ns = time_at(walker, walker->now_ns, ticks);
	return walker->now_ns;
}

static void set_anchor(struct walker *walker, uint64_t ticks)
{
	walker->anchor_ticks = ticks;
	walker->anchor_ns =
		(int64_t)(walker->trace_start_ns + luge_trace_ns(walker->trace, ticks, ticks));
}

static inline uint64_t in_window(const struct walker *walker, uint64_t ns)
{
	return LUGE_MIN(LUGE_MAX(ns, walker->selection->from_ns), walker->selection->to_ns);
}

static inline uint32_t *open_count(struct walker *walker, const struct frame *frame)
{
	if (LUGE_LIKELY(!frame->call.stack))
		return &frame->meaning->open_on_own_stack;
	return luge_need(luge_map_insert(&walker->open_elsewhere,
					 (uint64_t)frame->call.stack << 32 | frame->id));
}

static inline size_t *hidden_count(struct lane *lane)
{
	return lane->frames.count ? &lane->frames.items[lane->frames.count - 1].hidden_above
				  : &lane->hidden_below;
}

static inline struct luge_call *parent_of(struct frame *frame)
{
	return frame->call.depth ? &frame[-1].call : NULL;
}

static inline uint64_t age_ns(const struct walker *walker, const struct frame *frame)
{
	return in_window(walker, walker->now_ns) - frame->call.start_ns -
	       (walker->paused_ns - frame->paused_before_ns);
}

/* Tells the visitor of the frames that are by now known to qualify. Callers are never younger. */
static inline void announce(struct walker *walker, struct lane *lane)
{
	if (walker->now_ns < walker->selection->from_ns)
		return;
	for (; lane->announced < lane->frames.count; lane->announced++) {
		struct frame *frame = &lane->frames.items[lane->announced];

		if (walker->selection->min_ns && age_ns(walker, frame) < walker->selection->min_ns)
			return;
		walker->totals.calls += frame->call.entered;
		if (walker->visitor->enter)
			walker->visitor->enter(walker->visitor, &frame->call, parent_of(frame));
	}
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t id, uint64_t ticks, bool entered)
{
	struct walker *walker = walker_of(observer);
	const struct luge_selection *selection = walker->selection;
	struct luge_meaning *meaning = luge_meaning_of(&walker->meanings, id);
	uint64_t now_ns = advance(walker, ticks);
	struct frame *frame;
	struct lane *lane;

	LUGE_RESERVE(&walker->lanes, (size_t)stack->id + 1);
	lane = &walker->lanes.items[stack->id];
	if (!meaning->selected || lane->frames.count >= selection->max_depth ||
	    now_ns > selection->to_ns) {
		++*hidden_count(lane);
		return;
	}
	frame = LUGE_PUSH(&lane->frames);
	frame->call.function = meaning->function;
	frame->call.depth = (uint32_t)lane->frames.count - 1;
	frame->call.stack = stack->id;
	frame->call.stack_kind = stack->kind;
	frame->call.start_ns = in_window(walker, now_ns);
	frame->call.entered = entered && now_ns >= selection->from_ns;
	frame->call.user = 0;
	frame->meaning = meaning;
	frame->id = id;
	frame->paused_before_ns = walker->paused_ns;
	frame->children_ns = 0;
	frame->hidden_above = 0;
	frame->call.outermost = !(*open_count(walker, frame))++;
	announce(walker, lane);
}

/* A missing exit proves nothing about a function whose exit sled was not patched by then. */
static bool exit_went_unrecorded(const struct walker *walker, const struct frame *frame)
{
	for (size_t i = 0; i < walker->trace->switches.count; i++) {
		const struct luge_switch_record *change = &walker->trace->switches.items[i];

		if (frame->id - change->first_function < change->function_count &&
		    walker->trace_start_ns +
				    luge_trace_ns(walker->trace, change->ticks, change->ticks) <=
			    walker->now_ns)
			return true;
	}
	return frame->meaning->lacks_exit;
}

static inline void finish(struct walker *walker, struct frame *frame, enum luge_end end)
{
	struct luge_call *call = &frame->call;

	if (!call->entered || walker->now_ns > walker->selection->to_ns ||
	    (end > LUGE_END_TAIL && exit_went_unrecorded(walker, frame)))
		end = LUGE_END_CUT;
	call->end = end;
	call->open_at_end = walker->at_thread_end;
	call->end_ns = in_window(walker, walker->now_ns);
	call->duration_ns = age_ns(walker, frame);
	call->self_ns = call->duration_ns - frame->children_ns;
	if (call->depth)
		frame[-1].children_ns += call->duration_ns;
	if (walker->visitor->leave)
		walker->visitor->leave(walker->visitor, call, parent_of(frame));
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	struct walker *walker = walker_of(observer);
	struct lane *lane = &walker->lanes.items[stack->id];
	size_t *hidden = hidden_count(lane);
	struct frame *frame;

	advance(walker, ticks);
	if (*hidden) {
		--*hidden;
		return;
	}
	frame = &lane->frames.items[lane->frames.count - 1];
	announce(walker, lane);
	if (lane->announced == lane->frames.count) {
		finish(walker, frame, end);
		lane->announced--;
	}
	--*open_count(walker, frame);
	lane->frames.count--;
}

/* It began with the slot before, so a lost or stray PAUSE_BEGIN cannot make it swallow a call. */
static void end_pause(struct walker *walker, uint64_t ticks)
{
	uint64_t start_ns = in_window(walker, walker->now_ns);
	uint64_t end_ns = in_window(walker, advance(walker, ticks));

	if (end_ns == start_ns)
		return;
	walker->paused_ns += end_ns - start_ns;
	walker->totals.paused_ns += end_ns - start_ns;
	walker->totals.pauses++;
	if (walker->lanes.capacity)
		announce(walker, &walker->lanes.items[0]);
	if (walker->visitor->pause)
		walker->visitor->pause(walker->visitor, start_ns, end_ns);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct walker *walker = walker_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && walker->in_pause)
		end_pause(walker, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN)
		advance(walker, luge_slot_ticks(slot));
	walker->in_pause = kind == LUGE_SLOT_PAUSE_BEGIN;
}

/* Whether the two slots are the same call and return as the two before them. */
static inline bool is_repeat(const struct luge_slot *pair)
{
	return pair[0].tag == pair[-2].tag && pair[1].tag == pair[-1].tag &&
	       !(uint8_t)((pair[0].value ^ pair[-2].value) | (pair[1].value ^ pair[-1].value));
}

static bool is_leaf_call(const struct luge_slot *pair)
{
	return luge_slot_kind(pair) == LUGE_SLOT_ENTRY &&
	       pair[1].tag == (pair[0].tag ^ LUGE_SLOT_ENTRY ^ LUGE_SLOT_EXIT) &&
	       luge_slot_sp(&pair[1]) == luge_slot_sp(pair);
}

/*
 * A loop around a leaf function gives the largest traces. Its calls change no frame, so they go
 * straight to the visitor. The two slots before `slot` were such a call. Returns the first slot
 * that is not another, or is one that the selection has something to say about.
 */
static const struct luge_slot *pass_repeats(struct walker *walker, const struct luge_stack *stack,
					    const struct luge_slot *slot,
					    const struct luge_slot *end)
{
	const struct luge_meaning *meaning =
		luge_meaning_of(&walker->meanings, luge_slot_function(slot));
	const struct luge_selection *selection = walker->selection;
	const struct luge_visitor visitor = *walker->visitor;
	struct lane *lane = &walker->lanes.items[stack->id];
	size_t depth = lane->frames.count;
	struct frame *caller = depth ? &lane->frames.items[depth - 1] : NULL;
	struct luge_call *parent = caller ? &caller->call : NULL;
	struct luge_call call = {.function = meaning->function,
				 .depth = (uint32_t)depth,
				 .entered = true,
				 .outermost = !meaning->open_on_own_stack,
				 .end_ns = walker->now_ns};
	const struct luge_slot *first = slot;
	uint64_t total_ns = 0;

	if (stack->id || !meaning->selected || depth >= selection->max_depth || selection->min_ns ||
	    walker->now_ns < selection->from_ns || selection->to_ns != UINT64_MAX)
		return slot;
	for (; end - slot >= 2 && is_repeat(slot); slot += 2) {
		call.start_ns = time_at(walker, call.end_ns, luge_slot_ticks(&slot[0]));
		call.end_ns = time_at(walker, call.start_ns, luge_slot_ticks(&slot[1]));
		call.self_ns = call.duration_ns = call.end_ns - call.start_ns;
		call.user = 0;
		total_ns += call.duration_ns;
		if (visitor.enter)
			visitor.enter(walker->visitor, &call, parent);
		if (visitor.leave)
			visitor.leave(walker->visitor, &call, parent);
	}
	if (caller)
		caller->children_ns += total_ns;
	walker->now_ns = call.end_ns;
	walker->totals.calls += (uint64_t)(slot - first) / 2;
	return slot;
}

static int feed(struct walker *walker, struct luge_calls *calls, const struct luge_run *run)
{
	const struct luge_slot *end = run->slots + run->count;
	const struct luge_slot *unfed = run->slots;

	/* Looking at every few slots is enough to find a long loop. An odd stride meets its
	 * entries. */
	for (size_t at = 2; at + 2 <= run->count; at += REPEAT_SEARCH_STRIDE) {
		const struct luge_slot *slot = run->slots + at;

		if (!is_repeat(slot) || !is_leaf_call(slot))
			continue;
		if (luge_calls_feed(calls, unfed, (size_t)(slot - unfed)) < 0)
			return -ENOMEM;
		unfed = pass_repeats(walker, calls->current, slot, end);
		at = (size_t)(unfed - run->slots);
	}
	return luge_calls_feed(calls, unfed, (size_t)(end - unfed));
}

static void restart_calls(struct walker *walker, struct luge_calls *calls)
{
	luge_calls_release(calls);
	if (luge_calls_init(calls, &luge_libc_allocator, &walker->observer) < 0)
		luge_need(NULL);
	walker->in_pause = false;
}

/* Ends the open calls at the walker's present time. */
static void end_calls(struct walker *walker, struct luge_calls *calls, enum luge_end end)
{
	set_anchor(walker, walker->trace->process.start.ticks);
	luge_calls_end_all(calls, walker->anchor_ticks, end);
}

static void cross_gap(struct walker *walker, struct luge_calls *calls)
{
	end_calls(walker, calls, LUGE_END_CUT);
	restart_calls(walker, calls);
	if (walker->visitor->gap && walker->now_ns == in_window(walker, walker->now_ns))
		walker->visitor->gap(walker->visitor, walker->now_ns);
}

static void walk_thread(struct walker *walker, struct luge_runs *runs)
{
	struct luge_trace *trace = walker->trace;
	struct luge_calls calls = {0};
	struct luge_run run;

	walker->now_ns = walker->trace_start_ns;
	walker->at_thread_end = false;
	restart_calls(walker, &calls);
	while (walker->now_ns <= walker->selection->to_ns && luge_runs_next(runs, &run)) {
		if (run.follows_gap)
			cross_gap(walker, &calls);
		luge_progress_add(&walker->progress, run.count);
		set_anchor(walker, run.anchor_ticks);
		if (feed(walker, &calls, &run) < 0) {
			luge_trace_warn(trace, "thread %u has more open calls than luge can follow",
					runs->thread->tid);
			cross_gap(walker, &calls);
		}
	}
	walker->at_thread_end = true;
	/* Only a thread that is known to its end can be said to be still in its calls. */
	if (trace->stop_cause || (trace->is_damaged && !runs->thread->tail.count)) {
		end_calls(walker, &calls, LUGE_END_CUT);
	} else {
		walker->now_ns =
			LUGE_MAX(walker->now_ns, walker->trace_start_ns + trace->duration_ns);
		end_calls(walker, &calls, LUGE_END_OPEN);
	}
	luge_calls_release(&calls);
	luge_map_release(&walker->open_elsewhere);
}

static void walk_trace(struct walker *walker, struct luge_trace *trace)
{
	uint64_t start_unix_ns =
		LUGE_MAX(trace->process.start_unix_ns, walker->recording->start_unix_ns);
	struct luge_visitor *visitor = walker->visitor;
	struct luge_runs runs;

	walker->trace = trace;
	/* Both limits keep the arithmetic of times from overflowing on a damaged trace. */
	walker->trace_start_ns =
		LUGE_MIN(start_unix_ns - walker->recording->start_unix_ns, UINT64_C(1) << 60);
	walker->ns_per_tick = LUGE_MIN(trace->ns_per_tick, MAX_NS_PER_TICK);
	walker->meanings = (struct luge_meanings){.recording = walker->recording,
						  .trace = trace,
						  .filter = &walker->selection->functions};
	luge_runs_open(&runs, trace);
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_trace_thread *thread = &trace->threads.items[i];

		if (!luge_selection_has_thread(walker->selection, thread))
			continue;
		walker->totals.threads++;
		if (visitor->thread_begin)
			visitor->thread_begin(visitor, trace, thread);
		luge_runs_start(&runs, thread);
		walk_thread(walker, &runs);
		if (visitor->thread_end)
			visitor->thread_end(visitor);
	}
	luge_runs_close(&runs);
	luge_meanings_release(&walker->meanings);
}

static uint64_t count_events(const struct luge_recording *recording,
			     const struct luge_selection *selection)
{
	uint64_t count = 0;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_trace *trace = &recording->traces.items[i];

		for (size_t t = 0; t < trace->threads.count; t++) {
			if (luge_selection_has_process(selection, trace) &&
			    luge_selection_has_thread(selection, &trace->threads.items[t]))
				count += trace->threads.items[t].event_count;
		}
	}
	return count;
}

struct luge_walk_totals luge_walk(struct luge_recording *recording,
				  struct luge_selection *selection, struct luge_visitor *visitor)
{
	struct walker walker = {
		.observer = {.enter = on_enter, .leave = on_leave, .other = on_other},
		.recording = recording,
		.selection = selection,
		.visitor = visitor,
		.open_elsewhere.allocator = &luge_libc_allocator,
	};

	luge_progress_begin(&walker.progress, count_events(recording, selection));
	for (size_t i = 0; i < recording->traces.count; i++) {
		if (luge_selection_has_process(selection, &recording->traces.items[i]))
			walk_trace(&walker, &recording->traces.items[i]);
	}
	luge_progress_end(&walker.progress);
	for (size_t i = 0; i < walker.lanes.capacity; i++)
		free(walker.lanes.items[i].frames.items);
	free(walker.lanes.items);
	return walker.totals;
}
