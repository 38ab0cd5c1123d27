/* Whether the tracer's cost can have changed how functions rank by self time. */
#pragma once

#include "lib/analysis/flat_profile.h"
#include "lib/analysis/overhead.h"
#include "lib/analysis/tree.h"

enum {
	LUGE_CULPRITS_MAX = 3
};

/* It is all zeros if the cost is harmless, or not known. */
struct luge_distortion {
	double share; /* the tracer's part of the time, from 0 to 1 */
	/* Functions with many calls and little work of their own, those with most calls first. */
	uint32_t culprits[LUGE_CULPRITS_MAX];
	size_t culprit_count;
};

/* From figures by function. The profile must have been read with `splits_tracer_time`. */
struct luge_distortion luge_distortion_of_profile(const struct luge_flat_profile *profile,
						  enum luge_time time);
struct luge_distortion luge_distortion_of_tree(const struct luge_tree *tree, enum luge_time time);

/* A cruder verdict from the cost's share of the run, for which no call need be read. */
struct luge_distortion luge_distortion_of_run(const struct luge_overhead *overhead,
					      bool is_sampled);
