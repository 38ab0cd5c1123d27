/*
 * Cuts a thread's calls where recording was switched off or on, and where their functions were
 * unpatched. Sleds change one at a time, so there can be events between an off and its on, but they
 * cannot be trusted to pair up.
 */
#pragma once

#include "lib/reader/walker.h"

/*
 * Feeds a run, and cuts the open calls at each patch change that falls in it. Returns as
 * luge_walker_feed() does.
 */
int luge_walker_feed_run(struct walker *walker, const struct luge_run *run);
/* Acts on the patch changes up to and including that time. */
void luge_walker_pass_changes(struct walker *walker, uint64_t ticks);
/* The same, for the time of one of the thread's slots. */
void luge_walker_reach(struct walker *walker, uint64_t ticks);

static inline bool luge_walker_has_changes(const struct walker *walker)
{
	return walker->trace->off_periods.count || walker->trace->function_changes.count;
}
