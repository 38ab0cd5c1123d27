/*
 * The profiler adds the calls of one thread after another to a profile. The agent feeds it each
 * buffer that it drains, and a reader continues with the slots that were still in the ring.
 */
#pragma once

#include "calls/calls.h"
#include "calls/profile.h"
#include "format/layout.h"

struct luge_profiler_frame {
	uint32_t path;
	bool entered;
	uint64_t start; /* on the profiler's own clock */
};

/* The open calls of one stack. frames[0] stands for the root. */
struct luge_profiler_lane {
	struct luge_profiler_frame *frames;
	size_t depth;
	size_t capacity;
};

/* How far a profiler has come. With the open calls, it is all that another needs to resume. */
struct luge_profiler_progress {
	uint64_t thread_serial; /* 0 between threads */
	uint64_t sequence;      /* how many of the thread's slots have been fed */
	uint64_t change_count;  /* how many of the trace's patch changes have been passed */
	uint64_t last_ticks;    /* 0 until a slot has had a time */
	uint64_t is_off;
	uint64_t in_pause;
	uint64_t latest_serial; /* as thread_serial, but it stays when the thread ends */
};

struct luge_profiler {
	struct luge_calls_observer observer;
	struct luge_calls *calls;
	struct luge_profile profile;
	struct luge_profiler_progress progress;
	uint64_t now;                     /* in ticks; it stands still during the agent's pauses */
	struct luge_profiler_lane *lanes; /* by the stack's id */
	size_t lane_count;
	bool is_in_event; /* the slot that is being fed is no part of a checkpoint */
	bool is_out_of_memory;
};

/* Those that return int give 0 or -ENOMEM. After -ENOMEM, the profiler can only be released. */

/* The profiler must not be moved. Release it even on failure. `calls` is zeroed or initialised. */
int luge_profiler_init(struct luge_profiler *profiler, struct luge_calls *calls,
		       struct luge_allocator *allocator, uint64_t max_paths);
/* Does not release `calls`, which belongs to the caller. */
void luge_profiler_release(struct luge_profiler *profiler);

/* No call may be open. */
int luge_profiler_begin_thread(struct luge_profiler *profiler, uint32_t serial);

/* Accepts any bytes as slots. Patch changes that precede them must have been passed already. */
int luge_profiler_feed(struct luge_profiler *profiler, const struct luge_slot *slots, size_t count);

/* Applies the trace's next patch change. */
void luge_profiler_pass_change(struct luge_profiler *profiler,
			       const struct luge_patch_change *change);

/* The calls that are still open count up to this time, and are not whole. */
int luge_profiler_end_thread(struct luge_profiler *profiler, uint64_t ticks);

/* Reopens the calls in a checkpoint of another profiler's `calls`. No call may be open. */
int luge_profiler_resume(struct luge_profiler *profiler,
			 const struct luge_profiler_progress *progress,
			 const struct luge_slot *checkpoint, size_t count);
