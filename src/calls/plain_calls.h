/*
 * The profiler's fast path. A plain call begins and ends on one stack, with no slot between but
 * those of other plain calls. Nearly all calls are plain.
 */
#pragma once

#include "calls/profiler.h"

enum {
	LUGE_ENDED_CALLS_MAX = 256,
};

struct luge_ended_call {
	uint32_t path;
	union {
		uint32_t function;
		uint32_t cell; /* of its histogram bucket, once that has been found */
	};
	uint64_t ticks;
};

/* The calls that have ended, and are not yet in the profile. */
struct luge_plain_calls {
	struct luge_profiler *profiler;
	size_t timed_count;
	size_t instant_count;
	struct luge_ended_call timed[LUGE_ENDED_CALLS_MAX];
	uint32_t instant[LUGE_ENDED_CALLS_MAX]; /* the paths that have `instant_calls` */
};

static inline void luge_plain_calls_begin(struct luge_plain_calls *plain,
					  struct luge_profiler *profiler)
{
	plain->profiler = profiler;
	plain->timed_count = plain->instant_count = 0;
}

/*
 * Takes the slots of plain calls, and returns the first other slot. The current stack must have its
 * lane. Calls that are still open then become frames of both.
 */
const struct luge_slot *luge_plain_calls_feed(struct luge_plain_calls *plain,
					      const struct luge_slot *slot,
					      const struct luge_slot *end);

/* Adds the ended calls to the profile. Call it before the profile is read. */
void luge_plain_calls_add(struct luge_plain_calls *plain);
