/* What each function of a running process costs per second, over the latest part of its trace. */
#pragma once

#include "command/time_split.h"
#include "lib/analysis/flat_profile.h"

enum luge_rate {
	LUGE_RATE_CALLS,
	LUGE_RATE_SELF,
	LUGE_RATE_TOTAL,
	LUGE_RATE_P50,
	LUGE_RATE_P99,
	LUGE_RATE_COUNT,
};

struct luge_function_rates {
	const struct luge_named_function *function;
	/* Calls and nanoseconds per second, summed over threads; the percentiles are durations. */
	double figures[LUGE_RATE_COUNT];
	struct luge_time_split self;            /* per second too, and rounded */
	bool has_percentiles;                   /* some call began and ended in the window */
	struct luge_durations_extent durations; /* of those calls */
};

struct luge_rates {
	LUGE_ARRAY(struct luge_function_rates) rows;
	uint64_t window_ns;     /* the interval, unless the process is younger */
	size_t short_threads;   /* whose rings hold less than that */
	uint64_t shortest_ns;   /* the least that one of them holds */
	uint64_t unmeasured_ns; /* per second: see struct luge_totals */
	/* Of a profile or counts: the totals at the latest load, and its time. */
	struct luge_flat_profile baseline;
	uint64_t baseline_ns;
};

void luge_rates_release(struct luge_rates *rates);

/* Adds a self time, multiplied by `per_second`, to a row that is being made. */
void luge_function_rates_add_self(struct luge_function_rates *row, struct luge_time_split self,
				  double per_second);

/*
 * Completes the row with its self time of this kind and the percentiles of these durations, and
 * keeps it if its function ran.
 */
void luge_rates_add_row(struct luge_rates *rates, struct luge_function_rates row,
			const struct luge_figures *figures, enum luge_time time);
