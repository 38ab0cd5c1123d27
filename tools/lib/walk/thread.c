#include "lib/walk/thread.h"

#include <stdlib.h>

#include "lib/walk/frames.h"
#include "lib/walk/patch_changes.h"

void luge_walker_init_beside(struct walker *walker, const struct walker *first,
			     struct luge_visitor *visitor)
{
	*walker = (struct walker){
		.recording = first->recording,
		.selection = first->selection,
		.visitor = visitor,
		.trace = first->trace,
		.trace_start_ns = first->trace_start_ns,
		.infos = first->infos,
		.call_filter_min_ns = first->call_filter_min_ns,
		.call_filter_max_depth = first->call_filter_max_depth,
		.counted_stack = UINT32_MAX,
		.open_elsewhere.allocator = &luge_libc_allocator,
		.ns_per_tick = first->ns_per_tick,
		.now_ns = first->trace_start_ns,
	};
	walker->selection.from_ns = first->walk_from_ns;
}

void luge_walker_release(struct walker *walker)
{
	for (size_t i = 0; i < walker->stack_states.capacity; i++)
		free(walker->stack_states.items[i].frames.items);
	free(walker->stack_states.items);
	luge_map_release(&walker->open_elsewhere);
	luge_calls_release(&walker->calls);
	luge_captures_release(&walker->captures);
}

void luge_walker_begin_thread(struct walker *walker, struct luge_runs *runs,
			      struct luge_tracefile_thread *thread)
{
	luge_runs_start(runs, thread);
	walker->thread = thread;
	walker->follows_loss = runs->sequence;
	/* The main thread existed through every off period, even those before its first call. */
	walker->period =
		thread->tid == walker->trace->process.pid && !runs->sequence ? 0 : SIZE_MAX;
	walker->function_change = 0;
	walker->now_ns = walker->trace_start_ns;
	walker->all_paused_ns = walker->paused_after_window_ns = walker->thread_paused_ns = 0;
	walker->at_thread_end = walker->thread_has_ended = walker->is_off = false;
	luge_walker_restart(walker);
}

void luge_walker_cross_gap(struct walker *walker, bool is_overwritten)
{
	struct luge_visitor *visitor = walker->visitor;
	void (*tell)(struct luge_visitor *, uint64_t) =
		is_overwritten ? visitor->overwritten : visitor->gap;
	struct luge_interval own = walker->calls.stacks.own.range;

	luge_walker_end_calls(walker, LUGE_END_CUT);
	luge_walker_restart(walker);
	walker->calls.stacks.own.range = own;
	walker->follows_loss = true;
	if (tell && is_in_window(walker))
		tell(visitor, walker->now_ns);
}

void luge_walker_warn_of_depth(const struct walker *walker)
{
	luge_tracefile_warn(walker->trace, "thread %u has more open calls than luge can follow",
			    walker->thread->tid);
}

enum luge_end luge_walker_end_thread(struct walker *walker)
{
	const struct luge_tracefile *trace = walker->trace;
	/* Calls are left open only if the thread's end is known. Otherwise they are cut. */
	bool is_known = luge_thread_is_known_to_end(trace, walker->thread);
	enum luge_end end = LUGE_END_CUT;

	if (is_known && !walker->thread_has_ended && !luge_walker_is_past_window(walker))
		luge_walker_pass_changes(walker, LUGE_NEVER);
	walker->at_thread_end = true;
	if (is_known && !walker->is_off) {
		walker->now_ns =
			LUGE_MAX(walker->now_ns, walker->trace_start_ns + trace->duration_ns);
		end = LUGE_END_OPEN;
	}
	luge_walker_end_calls(walker, end);
	luge_map_release(&walker->open_elsewhere);
	walker->thread->paused_ns = LUGE_MAX(walker->thread->paused_ns, walker->thread_paused_ns);
	return end;
}
