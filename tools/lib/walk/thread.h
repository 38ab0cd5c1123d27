/* Begins and ends the walk of one thread, and takes it across gaps. */
#pragma once

#include "lib/walk/walker.h"

/* Begins a walker for the same trace, which takes turns with the first. */
void luge_walker_init_beside(struct walker *walker, const struct walker *first,
			     struct luge_visitor *visitor);
void luge_walker_release(struct walker *walker);
/* Also starts the runs. */
void luge_walker_begin_thread(struct walker *walker, struct luge_runs *runs,
			      struct luge_tracefile_thread *thread);
void luge_walker_cross_gap(struct walker *walker, bool is_overwritten);
void luge_walker_warn_of_depth(const struct walker *walker);
/* Ends the calls that are still open, and returns how. */
enum luge_end luge_walker_end_thread(struct walker *walker);

/*
 * Whether reading can stop. It goes on past the window for the call filter's minimum duration, to
 * learn whether the calls still open there reach it.
 */
static inline bool luge_walker_is_past_window(const struct walker *walker)
{
	uint64_t to_ns = walker->selection.to_ns;

	return walker->now_ns > to_ns &&
	       walker->now_ns - to_ns > walker->call_filter_min_ns + walker->paused_after_window_ns;
}
