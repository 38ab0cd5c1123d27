#include "lib/reader/thread.h"

#include <stdlib.h>

#include "lib/reader/extent.h"
#include "lib/reader/feed.h"
#include "lib/reader/frames.h"
#include "lib/reader/patch_changes.h"
#include "lib/reader/waits.h"

enum {
	/* This keeps the arithmetic of times from overflowing on a damaged trace. */
	MAX_NS_PER_TICK = 64
};

int luge_walker_init(struct walker *walker, struct luge_output *output,
		     struct luge_function_infos *infos)
{
	*walker = (struct walker){
		.output = output,
		.infos = infos,
		.has_details = infos->catalog->query.has_details,
		.selection = infos->catalog->limits,
		.calls = calloc(1, sizeof(*walker->calls)),
		.counts_in_infos = true,
		.open_elsewhere.allocator = &luge_libc_allocator,
	};
	return walker->calls ? 0 : -ENOMEM;
}

int luge_walker_init_beside(struct walker *walker, const struct walker *first)
{
	int error = luge_walker_init(walker, first->output, first->infos);

	walker->counts_in_infos = false;
	luge_walker_turn_to(walker, first->trace);
	return error;
}

void luge_walker_release(struct walker *walker)
{
	luge_walker_release_stacks(walker);
	if (walker->calls)
		luge_calls_release(walker->calls);
	free(walker->calls);
	free(walker->plain);
}

void luge_walker_set_window(struct walker *walker, uint64_t from_ns)
{
	const struct luge_tracefile_cut *cut = &walker->trace->cut;
	struct luge_limits *window = &walker->selection;

	window->from_ns = from_ns;
	window->to_ns = walker->infos->catalog->limits.to_ns;
	if (cut->from_ns)
		window->from_ns = LUGE_MAX(window->from_ns, walker->trace_start_ns + cut->from_ns);
	if (cut->to_ns)
		window->to_ns = LUGE_MIN(window->to_ns, walker->trace_start_ns + cut->to_ns);
}

void luge_walker_turn_to(struct walker *walker, const struct luge_tracefile *trace)
{
	walker->trace = trace;
	walker->trace_start_ns = luge_recording_start_of(walker->infos->catalog->recording, trace);
	walker->running.now_ns = walker->trace_start_ns;
	luge_walker_set_window(walker, walker->infos->catalog->limits.from_ns);
	walker->ns_per_tick = LUGE_MIN(trace->ns_per_tick, MAX_NS_PER_TICK);
	walker->call_filter_min_ns = trace->call_filter.min_ns;
	walker->call_filter_max_depth =
		trace->call_filter.max_depth ? trace->call_filter.max_depth : SIZE_MAX;
}

void luge_walker_begin_thread(struct walker *walker, struct luge_runs *runs,
			      const struct luge_tracefile_thread *thread)
{
	luge_runs_start(runs, thread);
	walker->thread = thread;
	walker->thread_findings = (struct luge_thread_findings){
		.trace = walker->trace, .thread = thread, .is_selected = !walker->is_silent};
	walker->follows_loss = runs->sequence;
	/* The main thread existed through every off period, even those before its first call. */
	walker->period =
		thread->tid == walker->trace->process.pid && !runs->sequence ? 0 : SIZE_MAX;
	walker->function_change = 0;
	walker->running = (struct luge_running_totals){.now_ns = walker->trace_start_ns};
	walker->paused_after_window_ns = walker->paused_ticks = 0;
	walker->at_thread_end = walker->thread_has_ended = walker->is_off = false;
	luge_walker_restart(walker);
}

void luge_walker_give_thread(const struct walker *walker, enum luge_item_kind kind,
			     const struct luge_tracefile_thread *thread)
{
	*luge_output_add(walker->output) =
		(struct luge_item){.kind = kind, .trace = walker->trace, .thread = thread};
}

bool luge_walker_read_run(struct walker *walker, struct luge_runs *runs, struct luge_run *run)
{
	int status = luge_runs_next(runs, run);
	size_t own_count;

	if (status <= 0) {
		luge_output_check(walker->output, status);
		return false;
	}
	if (run->follows_gap)
		walker->calls->stacks.own.range = luge_stack_after_gap(
			runs, run, walker->thread, walker->calls->stacks.own.range);
	own_count = run->count - run->checkpoint_count + run->dropped_count;
	walker->position = runs->sequence - own_count;
	walker->output->slots_read += walker->is_silent ? 0 : own_count;
	return true;
}

void luge_walker_cross_gap(struct walker *walker, bool is_overwritten)
{
	struct luge_interval own = walker->calls->stacks.own.range;

	luge_walker_end_calls(walker, LUGE_END_CUT);
	luge_walker_restart(walker);
	walker->calls->stacks.own.range = own;
	walker->follows_loss = true;
	if (is_in_window(walker))
		give(walker, (struct luge_item){.kind = is_overwritten ? LUGE_ITEM_OVERWRITTEN
								       : LUGE_ITEM_GAP,
						.at_ns = walker->running.now_ns});
}

/* Where an index could give a thread's total, it is rounded only once, as the index has it. */
static uint64_t indexed_paused_ns(const struct walker *walker)
{
	if (walker->trace->major == 1 || walker->selection.from_ns ||
	    walker->selection.to_ns != UINT64_MAX)
		return walker->running.paused_ns;
	return luge_tracefile_span_ns(walker->trace, walker->paused_ticks);
}

enum luge_end luge_walker_end_thread(struct walker *walker, bool is_at_end)
{
	const struct luge_tracefile *trace = walker->trace;
	struct luge_findings *findings = &walker->output->findings;
	/* Calls are left open only if the thread's end is known. Otherwise they are cut. */
	bool is_known = is_at_end && luge_thread_is_known_to_end(trace, walker->thread);
	enum luge_end end = LUGE_END_CUT;

	if (is_known && !walker->thread_has_ended && !luge_walker_is_past_window(walker))
		luge_walker_pass_changes(walker, LUGE_NEVER);
	walker->at_thread_end = true;
	if (is_known && !walker->is_off) {
		luge_walker_wait_until_end(walker, walker->trace_start_ns + trace->duration_ns);
		end = LUGE_END_OPEN;
	}
	luge_walker_end_calls(walker, end);
	luge_map_release(&walker->open_elsewhere);
	walker->thread_findings.paused_ns = indexed_paused_ns(walker);
	if (!walker->is_silent) {
		findings->totals.paused_ns += walker->running.paused_ns;
		findings->totals.indexed_paused_ns += walker->thread_findings.paused_ns;
	}
	luge_output_check(walker->output, LUGE_APPEND(&findings->threads, walker->thread_findings));
	return end;
}
