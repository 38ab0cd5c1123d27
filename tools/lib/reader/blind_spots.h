/*
 * The times at which a thread may have run a coroutine without the trace showing it. A call that
 * was open then may have ended unseen, and the next exit at its place may be another call's.
 */
#pragma once

#include "lib/trace/runs.h"

struct luge_blind_spot {
	uint64_t from_ticks;
	uint64_t to_ticks; /* or LUGE_NEVER */
};

struct luge_blind_spots {
	LUGE_ARRAY(struct luge_blind_spot) spots; /* in order, and apart */
	/* Whether history is missing, and some stack shows signs of more than one thread. */
	bool has_moves;
	/* Live rings are copied one after another, and from this time on some may be missing. */
	uint64_t first_copy_ticks;
	struct luge_map moved_functions; /* the ids that had an exit on a coroutine, and no entry */
};

/*
 * Reads the threads of the runs' trace, unless that is plainly whole. Returns 0 or -ENOMEM. Release
 * the result in either case.
 */
int luge_blind_spots_find(struct luge_blind_spots *blind, struct luge_runs *runs);
void luge_blind_spots_release(struct luge_blind_spots *blind);

/* Whether there is one between the two times. */
bool luge_blind_spots_overlap(const struct luge_blind_spots *blind, uint64_t from_ticks,
			      uint64_t to_ticks);
