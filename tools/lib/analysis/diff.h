/* How each function's figures changed between two sides, and which changes are regressions. */
#pragma once

#include "lib/analysis/drift.h"
#include "lib/analysis/spread.h"

/* One metric of one function. */
struct luge_measure {
	uint64_t means[LUGE_SIDE_COUNT]; /* of the runs, as they were recorded */
	/* Of a side whose figure is sampled; otherwise NULL. */
	const struct luge_sampling_summary *samplings[LUGE_SIDE_COUNT];
	bool is_sampling_noise; /* samples alone could make a difference of this size */
	/*
	 * What is judged: the runs' figures net of drift. With one run a side, the medians are the
	 * means, and any difference is clear.
	 */
	struct luge_spread net;
	bool has_grown; /* by more than both the limit and the floor, in a metric that is judged */
};

enum luge_cause {
	LUGE_CAUSE_NONE, /* the change is too small to explain, or one side lacks the function */
	LUGE_CAUSE_CALLS,
	LUGE_CAUSE_TIME_PER_CALL,
	LUGE_CAUSE_BOTH,
	LUGE_CAUSE_CALLEES, /* its total changed, though its calls and self time hardly did */
};

struct luge_change {
	const struct luge_named_function *function; /* of the catalog */
	bool is_in[LUGE_SIDE_COUNT];
	bool is_partial[LUGE_SIDE_COUNT]; /* the side has only some of its calls */
	struct luge_measure measures[LUGE_METRIC_COUNT];
	enum luge_cause cause;
	bool is_growth; /* of the change that the cause explains */
	bool has_failed;
	enum luge_metric failed_metric;
};

/* What to rank by, and what counts as a regression. */
struct luge_growth_rule {
	enum luge_metric metric;
	bool judges_total_too; /* with self time as the metric */
	bool has_limit;        /* if not, nothing fails */
	uint64_t allowed_ppm;  /* of the old figure */
	bool has_floor;        /* if not, the floor is an allowance for the noise of timing */
	uint64_t floor;
	uint64_t max_drift_ppm;
};

struct luge_diff {
	/* Every function that either side called, the most notable change first. */
	LUGE_ARRAY(struct luge_change) changes;
	bool knows_spread;
	struct luge_drift drift; /* only if it does */
};

static inline bool luge_diff_knows_spread(const struct luge_diff_side sides[LUGE_SIDE_COUNT])
{
	return sides[LUGE_OLD].runs.count > 1 || sides[LUGE_NEW].runs.count > 1;
}

/*
 * A function fails if it has grown, and that is clear. A new one grew from zero, and one whose old
 * figures are partial cannot be shown to have grown. The result points into both arguments.
 */
struct luge_diff luge_diff(const struct luge_diff_side sides[LUGE_SIDE_COUNT],
			   const struct luge_recording *catalog,
			   const struct luge_growth_rule *rule);

void luge_diff_release(struct luge_diff *diff);

static inline bool luge_change_is_partial(const struct luge_change *change)
{
	return change->is_partial[LUGE_OLD] || change->is_partial[LUGE_NEW];
}

/* A damaged trace can give any figure, and converting one that is too large is undefined. */
static inline uint64_t luge_round_figure(double figure)
{
	return (uint64_t)LUGE_MIN(figure + 0.5, (double)LUGE_TRACEFILE_MAX_NS);
}

static inline double luge_measure_net_growth(const struct luge_measure *measure)
{
	return measure->net.medians[LUGE_NEW] - measure->net.medians[LUGE_OLD];
}
