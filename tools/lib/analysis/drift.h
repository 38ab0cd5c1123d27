/*
 * How the machine differed between runs. Its speed is read off the *witnesses*: the functions with
 * the most self time, most of which a change to the program leaves as they were.
 */
#pragma once

#include "lib/analysis/run_figures.h"

/* A factor above 1 means slower. */
struct luge_drift {
	size_t witnesses;
	double shared;   /* the factor by which their calls differ, from OLD to NEW */
	double credited; /* as much of that as is put down to the machine */
	/* The variance that this leaves in the logarithm of a function's change in running time. */
	double doubt;
	/* For each side, the time for which its threads were preempted, over their running time. */
	double preemption[LUGE_SIDE_COUNT];
	double *paces[LUGE_SIDE_COUNT]; /* each run's factor against the mean run of OLD */
};

/* The machine is credited with no more than `max_factor`, either way. */
struct luge_drift luge_drift_estimate(const struct luge_diff_side sides[LUGE_SIDE_COUNT],
				      double max_factor);

/* An amount of one run, without preemption, and as the machine of OLD would have made it. */
double luge_drift_remove(const struct luge_drift *drift,
			 const struct luge_diff_side sides[LUGE_SIDE_COUNT], enum luge_side side,
			 size_t run, enum luge_metric metric, size_t function);

void luge_drift_release(struct luge_drift *drift);
