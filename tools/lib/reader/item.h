/* What a reader yields. Times count from the recording's start, and are cut to the window. */
#pragma once

#include "calls/calls.h"
#include "format/wait.h"
#include "lib/reader/annotations.h"
#include "lib/reader/captures.h"
#include "lib/trace/tracefile.h"

/*
 * Threads come one after another, until a thread of a process with several runs a coroutine. Then
 * the remaining threads begin, and all are interleaved. A call on a coroutine belongs to the thread
 * that entered it, whichever thread it ends on, and its caller can be another thread's.
 *
 * Every call is left before its thread ends. On one stack, calls nest and are in time order. So are
 * all of a thread's items, unless the selection or the trace's call filter has a minimum duration,
 * or there is a window: then a call is entered only once it is known to qualify.
 */
enum luge_item_kind {
	LUGE_ITEM_ENTER,
	LUGE_ITEM_LEAVE,
	LUGE_ITEM_CAPTURE, /* of the call that the next item of the batch enters or leaves */
	/* Of the call that is left next, if it waited at all. It precedes that call's capture. */
	LUGE_ITEM_WAITED,
	/*
	 * The time that followed a call's jump out of traced code, until the next event of its
	 * caller. It has the function and the position that the call was left with.
	 */
	LUGE_ITEM_SEQUEL,
	LUGE_ITEM_THREAD_BEGIN,
	LUGE_ITEM_THREAD_RESUME, /* the items that follow are of a thread that has begun */
	LUGE_ITEM_THREAD_END,
	LUGE_ITEM_PAUSE, /* the agent ran on the thread */
	LUGE_ITEM_WAIT,  /* the thread was off its processor: first blocked, and then runnable */
	/* The calls that were open have just been left as cut, before each of these three. */
	LUGE_ITEM_GAP,
	LUGE_ITEM_OVERWRITTEN, /* history that the ring overwrote between two of its snapshots */
	LUGE_ITEM_SWITCHED_OFF,
	/*
	 * A mark or an event of the program's that is all in the trace. Its `depth` counts the
	 * calls that are open on the thread's own stack.
	 */
	LUGE_ITEM_ANNOTATION,
	/* A profile or a file of counts has only these two. Callers come before their callees. */
	LUGE_ITEM_SUM,
	LUGE_ITEM_DURATIONS, /* after the file's sums */
};

/* The part of a call's time, or of some calls', that was off the processor. */
struct luge_waited {
	struct luge_wait total;
	struct luge_wait self;
};

static inline void luge_waited_add(struct luge_waited *sum, const struct luge_waited *more)
{
	luge_wait_add(&sum->total, more->total);
	luge_wait_add(&sum->self, more->self);
}

/* The calls of one function by one path, as a profile has them. Several may share a path. */
struct luge_call_sum {
	uint32_t caller; /* a function, or LUGE_NO_FUNCTION */
	/* If not, their path and their total time are not known, as with any counted call. */
	bool is_placed;
	bool has_extremes;   /* some call was whole, and so min_ns and max_ns are known */
	bool has_durations;  /* all the function's durations will follow */
	bool is_lower_bound; /* some call ended as LUGE_END_TAIL_OUT */
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t tracer_ps; /* of total_ns */
	uint64_t min_ns;
	uint64_t max_ns;
	struct luge_waited waited;
};

/*
 * What it points to lasts as long as its batch. The durations of calls and the totals of sums hold
 * the time that the selection asks for. Self times are always wall time, so that with the waits
 * they give every part of it: see luge_time_part().
 */
struct luge_item {
	uint8_t kind; /* enum luge_item_kind */

	/* Of a call. A sum has `outermost`, `function` and `depth`, and durations `function`. */
	uint8_t end;       /* enum luge_end, as it is left */
	bool entered;      /* its entry was recorded, in the window; only such a call is counted */
	bool outermost;    /* no call of the same function is open below it */
	uint32_t function; /* an index in the recording's functions */
	uint32_t depth;    /* among the selected calls on its stack, from 0 */
	uint32_t lane;     /* a small number that no other stack has while the call is open */
	/*
	 * How far its thread had come: the sequence number of the run's first slot, plus the calls
	 * that the run had entered before. It is the same in every read of one selection.
	 */
	uint64_t position;

	uint64_t at_ns;
	union {
		struct {
			/* A thread's signal and coroutine stacks are numbered. Its own is 0. */
			uint32_t stack;
			enum luge_stack_kind stack_kind;
			/* It is a coroutine's, with one number for all threads of the process. */
			bool is_shared;
			bool is_wanted;    /* see struct luge_query */
			bool is_inherited; /* see struct luge_analysis_ops */
			bool is_libcall;
		} enter;
		struct {
			uint64_t duration_ns; /* without the agent's pauses, as is self_ns */
			uint64_t self_ns;
			uint64_t tracer_ps; /* see luge_tracer_ps() */
			uint32_t caller;    /* a function, or LUGE_NO_FUNCTION */
			/* It was open at the end of what was read; its end is then open or cut. */
			bool open_at_end;
		} leave;
		/* Of a thread that begins or resumes. */
		struct {
			const struct luge_tracefile *trace;
			const struct luge_tracefile_thread *thread;
		};
		struct luge_waited waited;
		struct luge_wait wait; /* from `at_ns` on */
		uint64_t sequel_ns;    /* from `at_ns` on, without the agent's pauses */
		uint64_t end_ns;       /* of a pause, or of the time for which recording was off */
		const struct luge_capture *capture;
		const struct luge_annotation *annotation;
		const struct luge_call_sum *sum;
		/* So many whole calls of the function took about this long. */
		struct {
			uint64_t ns;
			uint64_t count;
		} durations;
	};
};

struct luge_batch {
	const struct luge_item *items;
	size_t count;
};

static inline bool luge_item_is_call(const struct luge_item *item)
{
	return item->kind == LUGE_ITEM_ENTER || item->kind == LUGE_ITEM_LEAVE;
}

/* The item that leaves the call which a LUGE_ITEM_WAITED is of. */
static inline const struct luge_item *luge_item_waiter(const struct luge_item *waited)
{
	return waited + 1 + (waited[1].kind == LUGE_ITEM_CAPTURE);
}

/* Whether the item names the thread that the following ones are of. */
static inline bool luge_item_turns_to_thread(const struct luge_item *item)
{
	return item->kind == LUGE_ITEM_THREAD_BEGIN || item->kind == LUGE_ITEM_THREAD_RESUME;
}

/*
 * The tracer's estimated part of some calls' time; 0 if the trace has no cost. An event reads the
 * clock halfway through its work, so a call holds one event of its own, and two of each below it.
 */
static inline uint64_t luge_tracer_ps(const struct luge_tracefile *trace, uint64_t calls,
				      uint64_t calls_below)
{
	return (calls + 2 * calls_below) * trace->event_ps;
}

/* Whether a call that ends so has its whole duration, and so belongs in percentiles. */
static inline bool luge_end_is_whole(enum luge_end end)
{
	return end != LUGE_END_OPEN && end != LUGE_END_CUT;
}

const char *luge_end_name(enum luge_end end);
const char *luge_stack_kind_name(enum luge_stack_kind kind);
