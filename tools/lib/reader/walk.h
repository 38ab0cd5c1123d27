/* Gives a read's items to callbacks, in order, with each call's start and its caller at hand. */
#pragma once

#include "lib/reader/read.h"

/* The members mean what those of struct luge_item do. */
struct luge_call {
	uint32_t function;
	uint32_t depth;
	uint32_t stack;
	enum luge_stack_kind stack_kind;
	bool is_shared;
	bool entered;
	const struct luge_tracefile_thread *thread; /* that entered it */
	uint64_t position;                          /* as it was entered */
	uint64_t start_ns;
	uint64_t user; /* zero at enter, and the visitor's to use */
	/* NULL for most calls. It lasts for one callback, and by leave may have a result. */
	const struct luge_capture *capture;

	/* Set by the time of leave. */
	enum luge_end end;
	bool open_at_end;
	uint64_t end_ns;
	uint64_t duration_ns;
	uint64_t self_ns;
	struct luge_waited waited;
};

/* Copies what an item that enters or leaves the call says about it. */
void luge_call_enter(struct luge_call *call, const struct luge_item *item);
void luge_call_leave(struct luge_call *call, const struct luge_item *item);

/* For a call that has been left. One with exact times is clear of gaps. */
enum luge_gap_doubt luge_call_gap_doubt(const struct luge_call *call,
					const struct luge_recording *recording,
					const struct luge_tracefile *trace);

/* Whether its duration is sampled. Unlike a function's figures, a call has just one clock. */
static inline bool luge_call_is_sampled(const struct luge_call *call,
					const struct luge_recording *recording,
					const struct luge_tracefile *trace)
{
	return trace->sample_period_ns && !recording->functions.items[call->function].is_timed;
}

/*
 * There is a member for each kind of item that a trace has, and any may be NULL. `parent` is NULL
 * at depth 0. Calls and annotations last only for the callback.
 */
struct luge_visitor {
	void (*thread_begin)(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			     const struct luge_tracefile_thread *thread);
	void (*thread_resume)(struct luge_visitor *visitor,
			      const struct luge_tracefile_thread *thread);
	void (*enter)(struct luge_visitor *visitor, struct luge_call *call,
		      struct luge_call *parent);
	void (*leave)(struct luge_visitor *visitor, struct luge_call *call,
		      struct luge_call *parent);
	void (*pause)(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns);
	void (*wait)(struct luge_visitor *visitor, uint64_t start_ns, struct luge_wait wait);
	void (*gap)(struct luge_visitor *visitor, uint64_t at_ns);
	void (*overwritten)(struct luge_visitor *visitor, uint64_t at_ns);
	void (*switched_off)(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns);
	void (*annotation)(struct luge_visitor *visitor, uint64_t at_ns,
			   const struct luge_annotation *annotation);
	void (*thread_end)(struct luge_visitor *visitor);
};

/* As luge_read(). */
int luge_walk(struct luge_reading *reading, const luge_stretches *stretches,
	      struct luge_visitor *visitor);
