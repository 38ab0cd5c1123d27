/* A distribution of durations: exact while it is small, and then within 1% in bounded memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	LUGE_HISTOGRAM_EXACT_MAX = 16,
	/* Each power of two has this many buckets, so a bucket's middle is within 1/128 of all of
	 * it. */
	LUGE_HISTOGRAM_ROW_BITS = 6,
	LUGE_HISTOGRAM_ROW_SIZE = 1 << LUGE_HISTOGRAM_ROW_BITS,
	LUGE_HISTOGRAM_ROWS = 64 - LUGE_HISTOGRAM_ROW_BITS + 1,
};

/* Zero it to begin. */
struct luge_histogram {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	uint64_t exact[LUGE_HISTOGRAM_EXACT_MAX]; /* sorted; used until `rows` is */
	uint64_t **rows; /* of bucket counts; a row exists once a value has fallen in it */
};

void luge_histogram_add(struct luge_histogram *histogram, uint64_t value);
void luge_histogram_release(struct luge_histogram *histogram);

/* The least value that this many in a hundred do not exceed. There is at least one value. */
uint64_t luge_histogram_percentile(const struct luge_histogram *histogram, unsigned percent);
