/* A distribution of durations: exact while it is small, and then within 1% in bounded memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"
#include "calls/buckets.h"

enum {
	LUGE_HISTOGRAM_EXACT_MAX = 16,
};

/* Zero it to begin. The functions that add to it return 0 or -ENOMEM. */
struct luge_histogram {
	uint64_t count;
	uint64_t min;
	uint64_t max;
	uint64_t **rows;   /* of bucket counts; a row exists once a value has fallen in it */
	bool has_extremes; /* it has a value, or has been widened */
	uint64_t exact[LUGE_HISTOGRAM_EXACT_MAX]; /* sorted; used until `rows` is */
};

/* For luge_histogram_add(): it takes any value, even one that needs memory or is an extreme. */
int luge_histogram_add_slowly(struct luge_histogram *histogram, uint64_t value);

static inline int luge_histogram_add(struct luge_histogram *histogram, uint64_t value)
{
	size_t row = luge_histogram_row(value);

	if (LUGE_UNLIKELY(!histogram->rows || !histogram->rows[row] || value < histogram->min ||
			  value > histogram->max))
		return luge_histogram_add_slowly(histogram, value);
	histogram->rows[row][luge_histogram_column(value, row)]++;
	histogram->count++;
	return 0;
}

/*
 * A profile has exact extremes, and separately a count of values in each bucket. Adding such an
 * estimate leaves the extremes as they are.
 */
void luge_histogram_widen(struct luge_histogram *histogram, uint64_t min, uint64_t max);
int luge_histogram_add_estimates(struct luge_histogram *histogram, uint64_t value, uint64_t count);

/* The result is the same as if it had been given the values of the other. */
int luge_histogram_merge(struct luge_histogram *histogram, const struct luge_histogram *other);

/* Subtracts an earlier state of the same histogram. The extremes stay. */
void luge_histogram_subtract(struct luge_histogram *histogram,
			     const struct luge_histogram *earlier);

void luge_histogram_release(struct luge_histogram *histogram);

/*
 * The least value that this percentage of values do not exceed. There must be at least one value.
 */
uint64_t luge_histogram_percentile(const struct luge_histogram *histogram, unsigned percent);

/* How many values do not exceed `last`. It is exact if `last` is the end of a bucket. */
uint64_t luge_histogram_count_up_to(const struct luge_histogram *histogram, uint64_t last);
