/* What each function of a running process costs per second, over the latest part of its trace. */
#pragma once

#include "command/session.h"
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
	bool has_percentiles;                   /* some call began and ended in the window */
	struct luge_durations_extent durations; /* of those calls */
};

struct luge_rates {
	LUGE_ARRAY(struct luge_function_rates) rows;
	uint64_t window_ns;   /* the interval, unless the process is younger */
	size_t short_threads; /* whose rings hold less than that */
	uint64_t shortest_ns; /* the least that one of them holds */
	/* Of a profile or counts: the totals at the latest load, and its time. */
	struct luge_flat_profile baseline;
	uint64_t baseline_ns;
};

void luge_rates_release(struct luge_rates *rates);

/* Adds the percentiles of these durations to the row, and keeps it if its function ran. */
void luge_rates_add_row(struct luge_rates *rates, struct luge_function_rates row,
			const struct luge_figures *figures);
