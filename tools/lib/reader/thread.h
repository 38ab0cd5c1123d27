/* Begins and ends the walk of one thread, and takes it across gaps. */
#pragma once

#include "lib/reader/walker.h"

/* Both return 0 or -ENOMEM. Release the walker in either case. It must not be moved. */
int luge_walker_init(struct walker *walker, struct luge_output *output,
		     struct luge_function_infos *infos);
/* Begins a walker for the same trace, which takes turns with the first. */
int luge_walker_init_beside(struct walker *walker, const struct walker *first);
void luge_walker_release(struct walker *walker);

void luge_walker_turn_to(struct walker *walker, const struct luge_tracefile *trace);
/* Also starts the runs. */
/* From this time to the end of the selection, and within the window of a trace that is a cut. */
void luge_walker_set_window(struct walker *walker, uint64_t from_ns);

void luge_walker_begin_thread(struct walker *walker, struct luge_runs *runs,
			      const struct luge_tracefile_thread *thread);
/* Gives an item that begins or resumes a thread of the walker's trace. */
void luge_walker_give_thread(const struct walker *walker, enum luge_item_kind kind,
			     const struct luge_tracefile_thread *thread);

/* As luge_runs_next(), but it returns false at an error too, which the output then has. */
bool luge_walker_read_run(struct walker *walker, struct luge_runs *runs, struct luge_run *run);
void luge_walker_cross_gap(struct walker *walker, bool is_overwritten);
/* Ends the calls that are still open, and returns how. They are cut unless it `is_at_end`. */
enum luge_end luge_walker_end_thread(struct walker *walker, bool is_at_end);

/*
 * Whether reading can stop. It goes on past the window for the call filter's minimum duration, to
 * learn whether the calls still open there reach it.
 */
static inline bool luge_walker_is_past_window(const struct walker *walker)
{
	uint64_t now_ns = walker->running.now_ns, to_ns = walker->selection.to_ns;

	return now_ns > to_ns &&
	       now_ns - to_ns > walker->call_filter_min_ns + walker->paused_after_window_ns;
}
