/* Takes a walk through each process and thread. */
#include "reader/walk.h"

#include <stdlib.h>

#include "reader/walker.h"

enum {
	MAX_NS_PER_TICK = 64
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

static void cross_gap(struct walker *walker, bool is_overwritten)
{
	struct luge_visitor *visitor = walker->visitor;
	void (*tell)(struct luge_visitor *, uint64_t) =
		is_overwritten ? visitor->overwritten : visitor->gap;

	luge_walker_end_calls(walker, LUGE_END_CUT);
	luge_walker_restart(walker);
	if (tell && is_in_window(walker))
		tell(visitor, walker->now_ns);
}

/* Whether a call that is open at the window's end passes the sieve shows only later. */
static bool is_past_window(const struct walker *walker)
{
	uint64_t to_ns = walker->selection->to_ns;

	return walker->now_ns > to_ns &&
	       walker->now_ns - to_ns > walker->sieve_min_ns + walker->paused_after_window_ns;
}

static void end_thread(struct walker *walker, const struct luge_trace_thread *thread)
{
	const struct luge_trace *trace = walker->trace;
	/* Only a thread that is known to its end can be said to be still in its calls. */
	bool is_known = !trace->stop_cause && (!trace->is_damaged || thread->tail.count);

	if (is_known && !walker->thread_has_ended && !is_past_window(walker))
		luge_walker_pass_switches(walker, LUGE_NEVER);
	walker->at_thread_end = true;
	if (is_known && !walker->is_off) {
		walker->now_ns =
			LUGE_MAX(walker->now_ns, walker->trace_start_ns + trace->duration_ns);
		luge_walker_end_calls(walker, LUGE_END_OPEN);
	} else {
		luge_walker_end_calls(walker, LUGE_END_CUT);
	}
	luge_map_release(&walker->open_elsewhere);
}

static void walk_thread(struct walker *walker, struct luge_runs *runs,
			const struct luge_trace_thread *thread)
{
	const struct luge_selection *selection = walker->selection;
	struct luge_run run;

	luge_runs_start(runs, thread);
	/* The main thread was there for every switch, even those before its first call. */
	walker->period =
		thread->tid == walker->trace->process.pid && !runs->sequence ? 0 : SIZE_MAX;
	walker->hold = 0;
	/* A checkpoint does not say how old its calls are, which a least time needs. */
	if (selection->from_ns > walker->trace_start_ns && !walker->sieve_min_ns)
		luge_runs_seek(runs, selection->from_ns - walker->trace_start_ns);
	walker->now_ns = walker->trace_start_ns;
	walker->all_paused_ns = walker->paused_after_window_ns = 0;
	walker->at_thread_end = walker->thread_has_ended = walker->is_off = false;
	luge_walker_restart(walker);
	while (!is_past_window(walker) && luge_runs_next(runs, &run)) {
		if (run.follows_gap)
			cross_gap(walker, run.gap_is_overwritten);
		luge_progress_add(&walker->progress, run.count + run.dropped_count);
		if (luge_walker_feed_run(walker, &run) < 0) {
			luge_trace_warn(walker->trace,
					"thread %u has more open calls than luge can follow",
					thread->tid);
			cross_gap(walker, false);
		}
	}
	end_thread(walker, thread);
}

static void walk_trace(struct walker *walker, struct luge_trace *trace)
{
	struct luge_visitor *visitor = walker->visitor;
	struct luge_runs runs;

	walker->trace = trace;
	walker->trace_start_ns = luge_recording_start_of(walker->recording, trace);
	/* The limit keeps the arithmetic of times from overflowing on a damaged trace. */
	walker->ns_per_tick = LUGE_MIN(trace->ns_per_tick, MAX_NS_PER_TICK);
	walker->meanings = (struct luge_meanings){.recording = walker->recording,
						  .trace = trace,
						  .filter = &walker->selection->functions};
	walker->sieve_min_ns = trace->sieve.min_ns;
	walker->sieve_max_depth = trace->sieve.max_depth ? trace->sieve.max_depth : SIZE_MAX;
	if (luge_trace_detail(trace) != LUGE_DETAIL_CALLS && !trace->is_superseded)
		luge_walker_visit_sums(walker);
	luge_runs_open(&runs, trace);
	for (size_t i = 0; i < trace->threads.count; i++) {
		struct luge_trace_thread *thread = &trace->threads.items[i];
		uint64_t paused_before_ns = walker->totals.paused_ns;

		if (thread->is_superseded || !luge_selection_has_thread(walker->selection, thread))
			continue;
		walker->totals.threads++;
		if (visitor->thread_begin)
			visitor->thread_begin(visitor, trace, thread);
		walk_thread(walker, &runs, thread);
		thread->paused_ns = walker->totals.paused_ns - paused_before_ns;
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
		.recording = recording,
		.selection = selection,
		.visitor = visitor,
		.open_elsewhere.allocator = &luge_libc_allocator,
	};

	luge_recording_mark_partial(recording, selection);
	luge_progress_begin(&walker.progress, count_events(recording, selection));
	for (size_t i = 0; i < recording->traces.count; i++) {
		if (luge_selection_has_process(selection, &recording->traces.items[i]))
			walk_trace(&walker, &recording->traces.items[i]);
	}
	luge_progress_end(&walker.progress);
	for (size_t i = 0; i < walker.lanes.capacity; i++)
		free(walker.lanes.items[i].frames.items);
	free(walker.lanes.items);
	luge_calls_release(&walker.calls);
	luge_details_release(&walker.details);
	return walker.totals;
}
