/* What a comparison keeps of each run: a few figures for each function. */
#pragma once

#include "lib/analysis/flat_profile.h"

/* In the order of LUGE_METRIC_CHOICES. */
enum luge_metric {
	LUGE_METRIC_CALLS,
	LUGE_METRIC_TOTAL,
	LUGE_METRIC_SELF,
	LUGE_METRIC_COUNT,
};

#define LUGE_METRIC_CHOICES "calls|total|self"

enum luge_side {
	LUGE_OLD,
	LUGE_NEW,
	LUGE_SIDE_COUNT,
};

/*
 * A count, or a time. The rest of it, after these two parts, is time in which the thread was
 * preempted. That says how busy the machine was, unless off-CPU time is what was asked for.
 */
struct luge_amount {
	uint64_t value;
	uint64_t running; /* which follows the processor's speed */
	uint64_t fixed;   /* which does not: a count, or time spent waiting */
};

struct luge_run_function {
	bool seen;
	struct luge_amount amounts[LUGE_METRIC_COUNT];
};

/* By the functions' indexes in a catalog that all runs share. Free the items. */
typedef LUGE_ARRAY(struct luge_run_function) luge_run_functions;

struct luge_run_figures {
	luge_run_functions selected;
	/* All its functions, if the selection leaves out some calls. Otherwise it is empty. */
	luge_run_functions all;
	bool has_several_threads;
};

/* One side of a comparison. It has at least one run. */
struct luge_diff_side {
	const struct luge_recording *recording; /* of all its runs */
	LUGE_ARRAY(struct luge_run_figures) runs;
};

/*
 * Takes the figures of a profile that was read from `recording` with that kind of time, and adds
 * its functions to the catalog. Unless `splits_waits`, all time counts as running.
 */
luge_run_functions luge_run_functions_of(const struct luge_flat_profile *profile,
					 const struct luge_recording *recording,
					 enum luge_time time, bool splits_waits,
					 struct luge_recording *catalog);

/* It is all zeros for a function that the run did not call. */
const struct luge_run_function *luge_run_function(const luge_run_functions *functions,
						  size_t index);

void luge_diff_side_release(struct luge_diff_side *side);
