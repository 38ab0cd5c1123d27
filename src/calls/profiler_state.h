/* The state of a profiler. profiler.h has its functions. */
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
