/*
 * Links each wait for a lock to the thread that held it. A timeline is written thread by thread,
 * and the holder can come first, so the links are found by a walk of their own.
 */
#pragma once

#include "command/session.h"

struct luge_lock_link {
	uint64_t id;     /* from 1 */
	uint64_t holder; /* the thread's key */
	uint64_t at_ns;  /* a moment at which it held the lock, just after the wait began */
	uint32_t waiter_tid;
};

/* Zero it for none. */
struct luge_lock_links {
	LUGE_ARRAY(struct luge_lock_link) by_holder; /* and then by time */
	struct luge_map walked_threads;              /* by key: how many have it */
	uint64_t waits_seen;                         /* by the walk that is under way */
};

/* Some links of one holder, in order of time. */
struct luge_lock_link_range {
	const struct luge_lock_link *next;
	const struct luge_lock_link *end;
};

void luge_lock_links_find(struct luge_lock_links *links, struct luge_session *session);
void luge_lock_links_release(struct luge_lock_links *links);

/*
 * Call it for every call that a later walk of the same selection enters. Returns the id of the link
 * that begins there, or 0.
 */
uint64_t luge_lock_links_enter(struct luge_lock_links *links,
			       const struct luge_recording *recording,
			       const struct luge_tracefile *trace, const struct luge_call *call);

struct luge_lock_link_range luge_lock_links_to(const struct luge_lock_links *links,
					       const struct luge_tracefile *trace,
					       const struct luge_tracefile_thread *holder);
