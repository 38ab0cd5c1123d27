/*
 * Which of many functions' changes stand clear of the spread between runs. It is a t-test on the
 * logarithms of their figures.
 */
#pragma once

#include "lib/analysis/run_figures.h"

/* One figure of one function, in each run. The two sides have at least three runs together. */
struct luge_series {
	double *values[LUGE_SIDE_COUNT];
	size_t counts[LUGE_SIDE_COUNT];
};

struct luge_spread {
	double medians[LUGE_SIDE_COUNT];
	/* The standard deviation over the mean; NAN for one run, or a mean of 0. */
	double variations[LUGE_SIDE_COUNT];
	/* Of the logarithms. */
	double shift;
	double variance;
	bool is_clear; /* see luge_spreads_test() */
};

/* `resolution` is the least amount that means anything, and is above 0. It overwrites the values.
 */
struct luge_spread luge_spread_of(const struct luge_series *series, double resolution);

struct luge_spread_test {
	size_t run_counts[LUGE_SIDE_COUNT];
	double risk;  /* the chance, at most, that noise makes any of those above the floor grow */
	double floor; /* a figure that is no larger on either side cannot raise an alarm */
	double doubt; /* a variance of every shift, which the runs do not show */
	bool shares_noise; /* figures of like size are about as noisy, as times are */
};

/* Sets each one's `is_clear`. It reorders the pointers. */
void luge_spreads_test(struct luge_spread **spreads, size_t count,
		       const struct luge_spread_test *test);
