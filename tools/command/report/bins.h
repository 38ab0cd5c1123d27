/* A histogram's durations in a few bins, for people to look at. */
#pragma once

#include "lib/analysis/histogram.h"
#include "lib/util/array.h"

/*
 * Bins split each power of two into equal parts. Their ends are thus ends of the histogram's
 * buckets too, and their counts are exact.
 */
struct luge_bin {
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t calls;
};

typedef LUGE_ARRAY(struct luge_bin) luge_bins;

/*
 * The finest bins of which there are no more than `max_bins`, or else powers of two. Calls under
 * `resolution_ns`, which is 0 for exact durations, share the first. Free the items.
 */
luge_bins luge_bins_of(const struct luge_histogram *histogram, uint64_t resolution_ns,
		       uint64_t max_bins);
