/* The calls that a walk gives, and the visitor that it gives them to. */
#pragma once

#include "calls/calls.h"
#include "lib/trace/tracefile.h"
#include "lib/walk/annotations.h"
#include "lib/walk/captures.h"

/* Times count from the recording's start, and are cut to the selected window. */
struct luge_call {
	uint32_t function; /* an index in the recording's functions */
	uint32_t depth;    /* among the selected calls on its stack, from 0 */
	/* A thread's signal and coroutine stacks each have calls of their own. Its own is 0. */
	uint32_t stack;
	enum luge_stack_kind stack_kind;
	/* The stack is a coroutine's, and its number is the same for all threads of the process. */
	bool is_shared;
	const struct luge_tracefile_thread *thread; /* that entered it */
	uint64_t start_ns;
	bool entered;   /* its entry was recorded, in the window; only such a call is counted */
	bool outermost; /* no call of the same function is open below it */
	uint64_t user;  /* zero at enter, and the visitor's to use */
	/* NULL for most calls. It lasts until leave, by when a result may have been added. */
	const struct luge_capture *capture;

	/* Set by the time of leave. */
	enum luge_end end;
	bool open_at_end; /* of what was read of its thread; its end is then open or cut */
	uint64_t end_ns;
	uint64_t duration_ns; /* without the agent's pauses, as is self_ns */
	uint64_t self_ns;
	uint64_t tracer_ps; /* see luge_tracer_ps() */
};

/*
 * The tracer's estimated part of some calls' time; 0 if the trace has no cost. An event reads the
 * clock halfway through its work, so a call holds one event of its own, and two of each below it.
 */
static inline uint64_t luge_tracer_ps(const struct luge_tracefile *trace, uint64_t calls,
				      uint64_t calls_below)
{
	return (calls + 2 * calls_below) * trace->event_ps;
}

/* Whether its duration is that of a whole call, and so belongs in percentiles. */
static inline bool luge_call_is_whole(const struct luge_call *call)
{
	return call->end != LUGE_END_OPEN && call->end != LUGE_END_CUT;
}

/* The caller of a call that the visitor has been given, or NULL. It lasts as long as the call. */
const struct luge_call *luge_call_parent(const struct luge_call *call);

/* The calls of one function by one path, as a profile has them. Several may share a path. */
struct luge_call_sum {
	uint32_t function;
	uint32_t depth;
	/* If not, their path and their total time are not known, as with any counted call. */
	bool is_placed;
	bool outermost;
	bool has_extremes;  /* some call was whole, and so min_ns and max_ns are known */
	bool has_durations; /* the visitor is to be told of all the function's durations */
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t tracer_ps; /* of total_ns */
	uint64_t min_ns;
	uint64_t max_ns;
	uint64_t user; /* zero at first, and the visitor's to use */
};

const char *luge_end_name(enum luge_end end);
const char *luge_stack_kind_name(enum luge_stack_kind kind);

/*
 * Any member may be NULL. Every enter has its leave before thread_end. On one stack they nest and
 * are in time order. So are all of a thread's callbacks, unless the selection or the trace's call
 * filter has a minimum duration, or there is a window: then a call is announced only once it is
 * known to qualify. `parent` is NULL at depth 0. Calls and annotations last only for the callback.
 *
 * Threads come one after another, until a thread of a process with several runs a coroutine. Then
 * the remaining threads begin, and all are interleaved. A call on a coroutine belongs to the thread
 * that entered it, whichever thread it ends on, and its parent can be another thread's.
 */
struct luge_visitor {
	void (*thread_begin)(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			     const struct luge_tracefile_thread *thread);
	/* The callbacks that follow are for this thread, which has already begun. */
	void (*thread_resume)(struct luge_visitor *visitor,
			      const struct luge_tracefile_thread *thread);
	void (*enter)(struct luge_visitor *visitor, struct luge_call *call,
		      struct luge_call *parent);
	void (*leave)(struct luge_visitor *visitor, struct luge_call *call,
		      struct luge_call *parent);
	/* The agent ran on the thread for this time. */
	void (*pause)(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns);
	/* Events are missing here. The calls that were open have just been left as cut. */
	void (*gap)(struct luge_visitor *visitor, uint64_t at_ns);
	/* The same, but they are history that the ring overwrote between two of its snapshots. */
	void (*overwritten)(struct luge_visitor *visitor, uint64_t at_ns);
	/* Recording was off, from now on. The calls that were open have just been left as cut. */
	void (*switched_off)(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns);
	/* A mark or an event of the program's. One that is not all in the trace is never shown. */
	void (*annotation)(struct luge_visitor *visitor, uint64_t at_ns,
			   const struct luge_annotation *annotation);
	void (*thread_end)(struct luge_visitor *visitor);

	/* A profile or a file of counts has only these two. Callers come before their callees. */
	void (*sum)(struct luge_visitor *visitor, struct luge_call_sum *sum,
		    const struct luge_call_sum *parent);
	/* After the file's sums: so many whole calls of the function took about this long. */
	void (*durations)(struct luge_visitor *visitor, uint32_t function, uint64_t ns,
			  uint64_t count);
};

struct luge_walk_totals {
	uint64_t threads;
	uint64_t calls;
	uint64_t paused_ns;
	uint64_t unplaced_calls; /* of selected functions, that a profile's tree had no room for */
};
