#include "command/top/rates.h"

#include <stdlib.h>

static uint64_t scaled(uint64_t ns, double factor)
{
	return ((uint64_t)(2 * (double)ns * factor) + 1) / 2;
}

void luge_function_rates_add_self(struct luge_function_rates *row, struct luge_time_split self,
				  double per_second)
{
	struct luge_wait wait = {scaled(self.wait.runnable_ns, per_second),
				 scaled(self.wait.blocked_ns, per_second)};
	uint64_t wall_ns = scaled(self.wall_ns, per_second);

	luge_time_split_add(&row->self,
			    (struct luge_time_split){wall_ns, luge_wait_within(wait, wall_ns)});
}

void luge_rates_add_row(struct luge_rates *rates, struct luge_function_rates row,
			const struct luge_figures *figures, enum luge_time time)
{
	const struct luge_histogram *durations = &figures->durations;

	row.figures[LUGE_RATE_SELF] = (double)luge_time_part(row.self.wall_ns, row.self.wait, time);
	row.has_percentiles = luge_figures_have_percentiles(figures);
	if (row.has_percentiles) {
		row.durations = (struct luge_durations_extent){durations->count, durations->min};
		row.figures[LUGE_RATE_P50] = (double)luge_histogram_percentile(durations, 50);
		row.figures[LUGE_RATE_P99] = (double)luge_histogram_percentile(durations, 99);
	}
	if (row.figures[LUGE_RATE_CALLS] > 0 || row.figures[LUGE_RATE_TOTAL] > 0 ||
	    row.self.wall_ns)
		*LUGE_PUSH(&rates->rows) = row;
}

void luge_rates_release(struct luge_rates *rates)
{
	luge_flat_profile_release(&rates->baseline);
	free(rates->rows.items);
}
