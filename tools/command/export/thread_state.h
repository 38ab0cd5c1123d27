/* Turns a thread's waits, and the times at which it was seen to run, into spans of one state. */
#pragma once

#include "format/wait.h"

enum luge_thread_state {
	LUGE_THREAD_RUNNING,
	LUGE_THREAD_RUNNABLE,
	LUGE_THREAD_BLOCKED,
	LUGE_THREAD_STATE_COUNT,
};

/* A thread's spans come in order, and none is empty or overlaps another. */
struct luge_state_spans {
	size_t count;
	struct luge_state_span {
		enum luge_thread_state state;
		uint64_t start_ns;
		uint64_t end_ns;
	} items[LUGE_THREAD_STATE_COUNT];
};

/* Zero it to begin. */
struct luge_state_tracker {
	bool is_running;
	uint64_t since_ns; /* no span that is yet to be given starts before this */
	uint64_t seen_ns;  /* the latest time at which it was seen to run */
};

/* The thread had an event at this time, which may be earlier than some that came before. */
void luge_state_tracker_see(struct luge_state_tracker *tracker, uint64_t ns);

/* Gives the time that it had been running for, and then the wait. */
struct luge_state_spans luge_state_tracker_wait(struct luge_state_tracker *tracker,
						uint64_t start_ns, struct luge_wait wait);

/* Gives the time that it had been running for. Its state is not known until it is seen again. */
struct luge_state_spans luge_state_tracker_lose(struct luge_state_tracker *tracker);
