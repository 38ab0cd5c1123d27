/* What takes the items of a read, and how its results merge. */
#pragma once

#include "lib/reader/item.h"

struct luge_analysis {
	const struct luge_analysis_ops *ops;
};

/*
 * An analysis with no `merge` is given every item, in order. Any other is given some, and its forks
 * the rest, so that each call is left exactly once:
 *
 * - A fork has whole threads, or it resumes one thread and never ends it. It then first enters the
 *   calls that are open, marked as inherited and with only their function, depth and position. It
 *   leaves none of those, nor the calls that are open at its end.
 * - The fork is merged. The analysis then leaves the inherited calls that have ended, and enters
 *   those that the fork left open.
 *
 * The functions return 0, or a negative errno that ends the read.
 */
struct luge_analysis_ops {
	int (*add)(struct luge_analysis *analysis, struct luge_batch batch);
	/* A fork begins as this many zeroed bytes, with a struct luge_analysis at the front. */
	size_t fork_bytes;
	/*
	 * Optional. A fork is filled on another thread, and may look only at what stays the same in
	 * `whole`. The functions of its items have numbers of their own.
	 */
	int (*init)(struct luge_analysis *fork, const struct luge_analysis *whole);
	/* Forks come in the trace's order. `functions` turns their numbers into the whole's. */
	int (*merge)(struct luge_analysis *whole, struct luge_analysis *fork,
		     const uint32_t *functions);
	void (*release)(struct luge_analysis *fork); /* optional */
};
