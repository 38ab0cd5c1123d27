/*
 * Reads the threads of a process together, slot by slot in time order, since a coroutine can move
 * from one to another. Each has a walker for its own stacks, and the rest are shared. A thread
 * takes memory only from its first slot to its last.
 */
#pragma once

#include "lib/reader/walker.h"

struct luge_crew;

/*
 * Goes on from the slot at which the walker stopped, with all the trace's threads. `stretches` are
 * those of the trace that have not been begun, and only their `from_ns` counts. Returns 0 or
 * -ENOMEM. Free the crew in either case.
 */
int luge_crew_create(struct walker *walker, struct luge_runs *runs, const struct luge_run *rest,
		     const struct luge_stretch *stretches, size_t stretch_count,
		     struct luge_crew **crew);
/* Reads a little further. Returns false once every thread has ended. */
bool luge_crew_step(struct luge_crew *crew);
void luge_crew_free(struct luge_crew *crew);
