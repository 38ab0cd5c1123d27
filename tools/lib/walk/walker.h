/* The state shared by the files that make a walk. */
#pragma once

#include "lib/recording/selection.h"
#include "lib/trace/runs.h"
#include "lib/util/progress.h"
#include "lib/walk/function_info.h"
#include "lib/walk/visitor.h"

/* A call that has passed the function and depth filters. */
struct frame {
	struct luge_call call;
	struct luge_function_info *info;
	struct luge_capture *capture; /* the same as call.capture */
	uint32_t id;
	uint64_t paused_before_ns;
	uint64_t unpaused_start_ns; /* not cut to the window, and less all pauses before it */
	uint64_t children_ns;
	uint64_t calls_before; /* the walker's calls_seen, with this one */
	size_t hidden_above; /* filtered-out calls that are open between this frame and the next */

	/* Only on a shared stack. */
	struct luge_runner *runner;
	bool is_context;   /* its thread is not selected, but that of a call inside it is */
	uint64_t shown_ns; /* the time of its children that the visitor has had */
};

struct stack_state {
	LUGE_ARRAY(struct frame) frames;
	size_t announced; /* the visitor has been told of this many frames */
	size_t hidden_below;
	size_t inside_depth; /* how many calls are open, from the call filter's outermost root */
};

struct walker {
	struct luge_calls_observer observer;
	struct luge_recording *recording;
	/* A visitor may change the window as a thread begins, so the thread has a copy. */
	struct luge_selection *walk_selection;
	struct luge_selection selection;
	uint64_t walk_from_ns; /* as the walk began */
	struct luge_visitor *visitor;
	struct luge_walk_totals totals;
	struct luge_progress *progress;

	struct luge_tracefile *trace;
	uint64_t trace_start_ns;
	struct luge_function_infos *infos;
	uint64_t call_filter_min_ns;
	size_t call_filter_max_depth;

	struct luge_tracefile_thread *thread;
	bool follows_loss; /* the thread's calls began anew, with the slots before missing */
	/* The feed stops at the first slot that concerns a coroutine, and leaves it in `stop`. */
	bool stops_at_coroutines;
	const struct luge_slot *stop;
	/*
	 * While threads are interleaved: the walker of the coroutine stacks, and the stack that
	 * this thread is on.
	 */
	struct walker *shared;
	const struct luge_stack *shared_stack;
	struct luge_runner *runner; /* in that walker: whose calls are being entered */

	/*
	 * The stack that uses open_on_own_stack: 0 for one walker, and UINT32_MAX for those beside
	 * it.
	 */
	uint32_t counted_stack;
	LUGE_ARRAY(struct stack_state) stack_states; /* by stack id */
	struct luge_map open_elsewhere; /* by stack and function id: as open_on_own_stack */
	double ns_per_tick;
	uint64_t anchor_ticks;
	int64_t anchor_ns;
	uint64_t now_ns; /* never goes back */
	bool in_pause;
	bool at_thread_end;
	bool thread_has_ended;
	uint64_t thread_end_ns;
	uint64_t thread_paused_ns;
	uint64_t calls_seen; /* in the window, whether they are selected or not */
	uint64_t paused_ns;
	/* These two go on counting outside the window, since the call filter judges whole calls. */
	uint64_t all_paused_ns;
	uint64_t paused_after_window_ns;
	struct luge_annotation_reader annotations;
	struct luge_captures captures;
	/* The capture of the slot that is being fed, until a frame takes it. */
	struct luge_capture *arriving;

	struct luge_calls calls;
	/* The first off period that is not over, or SIZE_MAX until the thread's time is known. */
	size_t period;
	bool is_off;            /* that period has begun */
	size_t function_change; /* the next of the trace's `function_changes` to apply */
};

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

static inline void set_anchor(struct walker *walker, uint64_t ticks)
{
	walker->anchor_ticks = ticks;
	walker->anchor_ns =
		(int64_t)(walker->trace_start_ns + luge_tracefile_ns(walker->trace, ticks, ticks));
}

static inline uint64_t in_window(const struct walker *walker, uint64_t ns)
{
	return LUGE_MIN(LUGE_MAX(ns, walker->selection.from_ns), walker->selection.to_ns);
}

static inline bool is_in_window(const struct walker *walker)
{
	return walker->now_ns == in_window(walker, walker->now_ns);
}
