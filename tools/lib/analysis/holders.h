/* Which thread held a lock while another waited for it, and what the holder waited for in turn. */
#pragma once

#include "lib/analysis/activity.h"

/* A longer chain is cut short. A deadlock ends where it comes back to a thread. */
#define LUGE_HOLDERS_MAX 8

struct luge_holder {
	uint32_t function;        /* the library call that waited for it */
	struct luge_episode wait; /* of that call */
	uint32_t tid;
	uint64_t held_ns; /* the longest that one thread is known to have held it in that wait */
	/* It is NULL if the recording has none of its calls in that time, and the rest is empty. */
	const struct luge_tracefile_thread *thread;
	enum luge_thread_state state;
	luge_call_path path; /* see luge_activity_path() */
};

/* Each after the first held a lock that the one before was waiting for. */
struct luge_holders {
	struct luge_holder items[LUGE_HOLDERS_MAX];
	size_t count;
};

/*
 * For the longest episode of a stall that takes a lock. There is no holder if the lock did not name
 * one. Returns 0 or -ENOMEM. Release the holders in either case.
 */
int luge_holders_find(struct luge_holders *holders, const struct luge_reading *reading,
		      const struct luge_tracefile *trace,
		      const struct luge_tracefile_thread *waiter, const struct luge_stall *stall);
void luge_holders_release(struct luge_holders *holders);
