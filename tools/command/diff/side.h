/* Loads one side of a comparison, and reads it run by run. Both exit if they cannot. */
#pragma once

#include "command/session.h"
#include "lib/analysis/run_figures.h"
#include "lib/analysis/tree.h"
#include "lib/launch/repeats.h"

struct luge_compared_side {
	char *path;       /* as the user gave it */
	bool keeps_paths; /* set it before the side is read */
	struct luge_repeats repeats;
	struct luge_recording recording; /* of all its finished runs */
	struct luge_totals totals; /* the calls and pauses of a mean run; all unplaced calls */
	bool has_empty_run;
	struct luge_tree paths; /* summed over its runs, if it keeps them and has times */
};

/* Moves the recording from the session to the side, so that both are read with one selection. */
void luge_side_load(struct luge_compared_side *side, struct luge_session *session,
		    bool needs_times);

/*
 * Its functions are added to the session's recording, as the catalog. `has_drift`: the machine's
 * speed is to be estimated. The result points to the side.
 */
struct luge_diff_side luge_side_read(struct luge_compared_side *side, struct luge_session *session,
				     bool has_drift);

void luge_side_release(struct luge_compared_side *side);
