/* A walker follows the calls of one thread. This is the state that the reader's files share. */
#pragma once

#include "lib/reader/function_info.h"
#include "lib/reader/output.h"
#include "lib/trace/runs.h"

/* A call that has passed the function and depth filters. */
struct frame {
	struct luge_function_info *info;
	uint64_t start_ns;
	uint64_t paused_before_ns;
	uint64_t children_ns;
	uint64_t calls_before; /* the walker's calls_seen, with this one */
	uint64_t position;
	struct luge_wait self_wait; /* it may exceed the self time, until the call is left */
	struct luge_wait children_wait;
	struct luge_capture *capture;
	uint32_t function;
	uint32_t id;
	/* Filtered-out calls that are open between this frame and the next. */
	uint32_t hidden_above;
	bool entered;
	bool outermost;
	bool is_context; /* its thread is not selected, but that of a call inside it is */
	uint64_t unpaused_start_ns;  /* not cut to the window, and less all pauses before it */
	struct luge_runner *runner;  /* on a shared stack */
	uint64_t shown_ns;           /* likewise: the time of its children that gave items */
	struct luge_wait shown_wait; /* the part of that which was off the processor */
};

struct stack_state {
	/* frames[1] to frames[depth] are open, and frames[0] stands for their caller. */
	struct frame *frames;
	size_t capacity;
	uint32_t depth;
	uint32_t unannounced; /* the innermost frames, which are not yet known to qualify */
	uint32_t id;
	enum luge_stack_kind kind;
	uint32_t lane;
	/* How many calls are open, from the outermost root of the call filter and of `inside`. */
	uint32_t filter_depth;
	uint32_t inside_depth;
};

struct walker;

/* Takes the calls of a walker in place of its output, and passes on those that it sees fit. */
struct luge_relay {
	void (*enter)(struct walker *walker, struct stack_state *state, struct frame *frame);
	void (*leave)(struct walker *walker, struct stack_state *state, enum luge_end end);
};

/* The counters from which the figures of calls are taken, by subtraction. */
struct luge_running_totals {
	uint64_t now_ns;     /* never goes back */
	uint64_t calls_seen; /* in the window, whether they are selected or not */
	uint64_t paused_ns;
	/* This goes on counting outside the window, since the call filter judges whole calls. */
	uint64_t all_paused_ns;
};

/* The end of a frame that a part inherited. See splice.h. */
struct inherited_end {
	struct luge_running_totals totals;
	uint64_t position;
	uint64_t children_ns;
	struct luge_wait self_wait;
	struct luge_wait children_wait;
	struct luge_capture *capture; /* with its result, or NULL */
	enum luge_end end;
	bool is_off;
};

/* A call that has jumped out of traced code, and whose caller has had no event since. */
struct pending_sequel {
	uint64_t sp; /* 0 if there is none */
	uint64_t at_ns;
	uint64_t paused_before_ns;
	uint64_t position;
	uint32_t function;
};

struct walker {
	struct luge_calls_observer observer;
	struct luge_output *output;
	struct luge_function_infos *infos;
	const struct luge_relay *relay; /* or NULL */
	struct luge_limits selection;   /* with the stretch's window */
	bool is_silent;                 /* its thread is not selected, so it gives no items */
	bool has_details;
	bool counts_in_infos; /* `own` uses open_on_own_stack, which only one walker can */
	/* The feed stops at the first slot that concerns a coroutine. */
	bool stops_at_coroutines;
	const struct luge_slot *stop; /* where it stopped or paused */

	const struct luge_tracefile *trace;
	uint64_t trace_start_ns;
	uint64_t call_filter_min_ns;
	size_t call_filter_max_depth;

	const struct luge_tracefile_thread *thread;
	struct luge_thread_findings thread_findings;
	/*
	 * While threads are interleaved: the walker of the coroutine stacks, and the stack that
	 * this thread is on.
	 */
	struct walker *shared;
	const struct luge_stack *shared_stack;
	struct luge_runner *runner; /* in that walker: whose calls are being entered */

	struct luge_calls *calls;
	struct luge_plain *plain; /* NULL unless the thread is read alone */
	struct stack_state own;
	LUGE_ARRAY(struct stack_state) others; /* by stack id */
	struct luge_map open_elsewhere;        /* by stack and function id: as open_on_own_stack */
	/* The ages of the frames that a dated checkpoint is yet to give. */
	const struct luge_frame_age *ages;
	size_t age_count;
	/* In a part: how many of the first frames of `own` are inherited, and how others ended. */
	uint32_t inherited_count;
	LUGE_ARRAY(struct inherited_end) inherited_ends;

	double ns_per_tick;
	uint64_t anchor_ticks;
	int64_t anchor_ns;
	struct luge_running_totals running;
	uint64_t position; /* as an item has it */
	uint64_t paused_after_window_ns;
	uint64_t paused_ticks;  /* of the thread so far */
	uint64_t counted_ticks; /* of those that `calls` has, which begins anew at a gap */
	bool follows_loss;      /* the thread's calls began anew, with the slots before missing */
	bool is_off;            /* `period` has begun */
	bool in_pause;
	bool at_thread_end;
	bool thread_has_ended;
	uint64_t thread_end_ns;
	struct luge_annotation_reader annotations;
	struct luge_captures captures;
	/* The capture of the slot that is being fed, until a frame takes it. */
	struct luge_capture *arriving;
	struct pending_sequel sequel;
	bool has_missed_sequel; /* of an inherited call, so the part is of no use */

	/* The first off period that is not over, or SIZE_MAX until the thread's time is known. */
	size_t period;
	size_t function_change; /* the next of the trace's `function_changes` to apply */
};

static inline struct walker *walker_of(struct luge_calls_observer *observer)
{
	return LUGE_CONTAINER_OF(observer, struct walker, observer);
}

static inline uint64_t open_count_key(const struct stack_state *state, uint32_t id)
{
	return (uint64_t)state->id << 32 | id;
}

/* Cores can disagree by a few ticks, and a thread's time must not go back. */
static inline uint64_t time_at(const struct walker *walker, uint64_t ticks)
{
	int64_t ns = walker->anchor_ns +
		     (int64_t)((double)luge_ticks_since(ticks, walker->anchor_ticks) *
			       walker->ns_per_tick);

	return (uint64_t)LUGE_MAX((int64_t)walker->running.now_ns, ns);
}

static inline uint64_t advance(struct walker *walker, uint64_t ticks)
{
	walker->running.now_ns = time_at(walker, ticks);
	return walker->running.now_ns;
}

static inline void advance_to_ns(struct walker *walker, uint64_t ns)
{
	walker->running.now_ns = LUGE_MAX(walker->running.now_ns, ns);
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

static inline uint64_t now_in_window(const struct walker *walker)
{
	return in_window(walker, walker->running.now_ns);
}

static inline uint64_t unpaused_now_ns(const struct walker *walker)
{
	return walker->running.now_ns - walker->running.all_paused_ns;
}

static inline bool is_in_window(const struct walker *walker)
{
	return walker->running.now_ns == now_in_window(walker);
}

static inline void give(const struct walker *walker, struct luge_item item)
{
	if (!walker->is_silent)
		*luge_output_add(walker->output) = item;
}
