/* What the threads of a process did while one of them waited. */
#pragma once

#include "lib/analysis/stalls.h"
#include "lib/analysis/tree.h"

enum luge_thread_state {
	LUGE_STATE_UNKNOWN,
	LUGE_STATE_RUNNING,
	LUGE_STATE_RUNNABLE,
	LUGE_STATE_BLOCKED,
};

/* Of one thread that had a call open. Its times are cut to the window. */
struct luge_activity {
	const struct luge_tracefile_thread *thread;
	struct luge_tree tree;
	struct luge_stalls libcalls;
	struct luge_wait wait;
	uint64_t running_ns;
	enum luge_thread_state state; /* in which it spent the most time */
};

/* A sign that a thread held a lock: it had just got it, or another thread found that it had. */
struct luge_sighting {
	uint64_t at_ns;
	uint32_t holder;
};

/* Set the first five members, and zero the rest. */
struct luge_survey {
	const struct luge_tracefile *trace;         /* of the process */
	const struct luge_tracefile_thread *waiter; /* which is left out */
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t lock; /* an address, or 0 */

	LUGE_ARRAY(struct luge_activity) threads;   /* the busiest first */
	LUGE_ARRAY(struct luge_sighting) sightings; /* of that lock, in time order */
};

/*
 * Reads that time, with all calls whatever the reading selects, and leaves the reading's findings.
 * Returns 0 or -ENOMEM. Release the survey in either case.
 */
int luge_survey_read(struct luge_survey *survey, const struct luge_reading *reading);
void luge_survey_release(struct luge_survey *survey);

/* Appends the calls, outermost first, that each took most of their caller's time. */
int luge_activity_path(const struct luge_activity *activity, luge_call_path *path);
