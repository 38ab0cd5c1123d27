/* Takes a walk through each process and thread. */
#include "lib/walk/walk.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/walk/frames.h"
#include "lib/walk/interleave.h"
#include "lib/walk/patch_changes.h"
#include "lib/walk/sum_walk.h"
#include "lib/walk/thread.h"
#include "lib/walk/walker.h"

enum {
	MAX_NS_PER_TICK = 64
};

/* Returns false, with the slots from there on in `run`, if the walker stops at a coroutine. */
static bool read_alone(struct walker *walker, struct luge_runs *runs, struct luge_run *run)
{
	while (!luge_walker_is_past_window(walker) && luge_runs_next(runs, run) > 0) {
		int error;

		if (run->follows_gap)
			luge_walker_cross_gap(walker, run->gap_is_overwritten);
		luge_progress_add(walker->progress, run->count + run->dropped_count);
		error = luge_walker_feed_run(walker, run);
		if (error == -EAGAIN) {
			run->count -= (size_t)(walker->stop - run->slots);
			run->slots = walker->stop;
			return false;
		}
		if (error) {
			luge_walker_warn_of_depth(walker);
			luge_walker_cross_gap(walker, false);
		}
	}
	return true;
}

/* As read_alone(). Sets how many of the thread's first slots it has passed over. */
static bool walk_thread(struct walker *walker, struct luge_runs *runs,
			struct luge_tracefile_thread *thread, uint64_t *unread_slots,
			struct luge_run *run)
{
	uint64_t from_ns = walker->selection.from_ns;
	uint64_t first_sequence;

	luge_walker_begin_thread(walker, runs, thread);
	first_sequence = runs->sequence;
	/* A checkpoint does not say when its calls began, which a minimum duration needs. */
	if (from_ns > walker->trace_start_ns && !walker->call_filter_min_ns)
		luge_runs_seek(runs, from_ns - walker->trace_start_ns);
	*unread_slots = runs->sequence == first_sequence ? 0 : runs->sequence;
	if (read_alone(walker, runs, run))
		return true;
	if (!*unread_slots || walker->now_ns >= from_ns)
		return false;
	/*
	 * A checkpoint's coroutines may be out of date, and the visitor has been told nothing yet.
	 */
	luge_walker_end_calls(walker, LUGE_END_CUT);
	luge_walker_begin_thread(walker, runs, thread);
	*unread_slots = 0;
	return read_alone(walker, runs, run);
}

static void walk_threads(struct walker *walker, struct luge_runs *runs)
{
	struct luge_visitor *visitor = walker->visitor;
	struct luge_tracefile *trace = walker->trace;
	uint64_t *unread_slots = luge_xcalloc(trace->threads.count, sizeof(*unread_slots));
	struct luge_run run;

	for (size_t i = 0; i < trace->threads.count; i++) {
		unread_slots[i] = UINT64_MAX;
		trace->threads.items[i].paused_ns = 0;
	}
	for (size_t i = 0; i < trace->threads.count; i++) {
		struct luge_tracefile_thread *thread = &trace->threads.items[i];

		if (thread->is_superseded ||
		    !luge_selection_has_thread(walker->walk_selection, thread))
			continue;
		walker->totals.threads++;
		if (visitor->thread_begin)
			visitor->thread_begin(visitor, trace, thread);
		walker->selection = *walker->walk_selection;
		walker->stops_at_coroutines = trace->threads.count > 1;
		if (!walk_thread(walker, runs, thread, &unread_slots[i], &run)) {
			walker->stops_at_coroutines = false;
			luge_walker_interleave(walker, runs, &run, unread_slots);
			break;
		}
		luge_walker_end_thread(walker);
		if (visitor->thread_end)
			visitor->thread_end(visitor);
	}
	free(unread_slots);
}

static void walk_trace(struct walker *walker, struct luge_tracefile *trace)
{
	struct luge_runs runs;

	walker->trace = trace;
	walker->trace_start_ns = luge_recording_start_of(walker->recording, trace);
	/* The limit keeps the arithmetic of times from overflowing on a damaged trace. */
	walker->ns_per_tick = LUGE_MIN(trace->ns_per_tick, MAX_NS_PER_TICK);
	*walker->infos = (struct luge_function_infos){.recording = walker->recording,
						      .trace = trace,
						      .filter = &walker->walk_selection->functions};
	walker->call_filter_min_ns = trace->call_filter.min_ns;
	walker->call_filter_max_depth =
		trace->call_filter.max_depth ? trace->call_filter.max_depth : SIZE_MAX;
	if (luge_tracefile_level(trace) != LUGE_DATA_CALLS && !trace->is_superseded)
		luge_walker_visit_sums(walker);
	if (!luge_runs_open(&runs, trace))
		walk_threads(walker, &runs);
	for (size_t i = 0; i < runs.damage.count && !runs.error; i++) {
		const struct luge_damage *damage = &runs.damage.items[i];

		runs.error = luge_tracefile_add_damage(trace + (damage->trace - trace), damage);
	}
	if (runs.error)
		luge_fail_out_of_memory();
	luge_runs_close(&runs);
	luge_function_infos_release(walker->infos);
}

static uint64_t count_events(const struct luge_recording *recording,
			     const struct luge_selection *selection)
{
	uint64_t count = 0;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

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
	struct luge_function_infos infos;
	struct luge_progress progress = {0};
	struct walker walker = {
		.recording = recording,
		.walk_selection = selection,
		.selection = *selection,
		.walk_from_ns = selection->from_ns,
		.progress = &progress,
		.infos = &infos,
		.visitor = visitor,
		.open_elsewhere.allocator = &luge_libc_allocator,
	};

	luge_recording_mark_partial(recording, selection);
	luge_progress_begin(&progress, count_events(recording, selection));
	for (size_t i = 0; i < recording->traces.count; i++) {
		if (luge_selection_has_process(selection, &recording->traces.items[i]))
			walk_trace(&walker, &recording->traces.items[i]);
	}
	luge_progress_end(&progress);
	luge_walker_release(&walker);
	return walker.totals;
}
