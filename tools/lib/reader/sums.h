/* Gives the selected sums of a profile, or of a file of counts, and then their durations. */
#pragma once

#include "lib/reader/walker.h"

struct luge_sums {
	struct walker *walker;
	struct sum_node *nodes;
	uint32_t next;        /* of the nodes; LUGE_PATH_ROOT after the last */
	size_t bucket_cursor; /* then, in the histograms */
};

/* For the walker's trace. Returns 0 or -ENOMEM. Close them in either case. */
int luge_sums_open(struct luge_sums *sums, struct walker *walker);
/* Gives some items. Returns false after the last. */
bool luge_sums_step(struct luge_sums *sums);
void luge_sums_close(struct luge_sums *sums);
