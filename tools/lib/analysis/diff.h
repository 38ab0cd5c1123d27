/* How each function's figures changed between two recordings. */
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

struct luge_diff_side {
	const struct luge_recording *recording;
	const struct luge_flat_profile *profile;
	enum luge_time time; /* that it was read with */
};

struct luge_change {
	const struct luge_named_function *function;
	bool in_old;
	bool in_new;
	/* The side has only some of its calls. */
	bool old_is_partial;
	bool new_is_partial;
	uint64_t old[LUGE_METRIC_COUNT];
	uint64_t new[LUGE_METRIC_COUNT];
	/* Of a side whose figure is sampled; otherwise NULL. */
	const struct luge_sampling_summary *old_sampling[LUGE_METRIC_COUNT];
	const struct luge_sampling_summary *new_sampling[LUGE_METRIC_COUNT];
};

typedef LUGE_ARRAY(struct luge_change) luge_changes;

/* What counts as a regression. */
struct luge_growth_rule {
	enum luge_metric metric;
	uint64_t allowed_ppm; /* of the old figure */
	bool has_floor;       /* if not, the floor is an allowance for the noise of timing */
	uint64_t floor;
};

/* Every function that either side called, the metric's largest change first. Free the items. */
luge_changes luge_diff(struct luge_diff_side old, struct luge_diff_side new,
		       enum luge_metric metric);

/* Whether samples alone could make a difference of this size. It is false for exact figures. */
bool luge_change_is_sampling_noise(const struct luge_change *change, enum luge_metric metric);

/*
 * Whether it grew by more than both the allowed share and the floor. A new one grew from zero, and
 * one whose old figures are partial cannot be shown to have grown. Sampling noise is no growth.
 */
bool luge_change_is_regression(const struct luge_change *change,
			       const struct luge_growth_rule *rule);
