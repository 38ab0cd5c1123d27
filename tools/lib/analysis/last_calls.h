/* Finds where each thread's last calls begin, by reading ever more of its end. */
#pragma once

#include "lib/reader/read.h"

/* How to tell a thread's last calls among those that a walk of its stretch enters. */
struct luge_last_start {
	uint64_t position;      /* those before this are not among them */
	uint64_t calls_to_skip; /* nor are this many of the rest */
};

struct luge_last_calls {
	luge_stretches stretches;       /* one for each selected thread */
	struct luge_last_start *starts; /* as the stretches are */
	struct luge_map indexes;        /* of those, by the address of the thread */
};

/* The recording has only traces of calls. Returns 0 or -ENOMEM. Release it in either case. */
int luge_last_calls_find(struct luge_last_calls *last, struct luge_reading *reading,
			 uint64_t count);
void luge_last_calls_release(struct luge_last_calls *last);

/* The thread is a selected one. */
static inline size_t luge_last_calls_index(const struct luge_last_calls *last,
					   const struct luge_tracefile_thread *thread)
{
	return *luge_map_find(&last->indexes, (uintptr_t)thread);
}
