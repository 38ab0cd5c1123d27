#include "command/top/rates.h"

#include <stdlib.h>

void luge_rates_add_row(struct luge_rates *rates, struct luge_function_rates row,
			const struct luge_figures *figures)
{
	const struct luge_histogram *durations = &figures->durations;

	row.has_percentiles = luge_figures_have_percentiles(figures);
	if (row.has_percentiles) {
		row.durations = (struct luge_durations_extent){durations->count, durations->min};
		row.figures[LUGE_RATE_P50] = (double)luge_histogram_percentile(durations, 50);
		row.figures[LUGE_RATE_P99] = (double)luge_histogram_percentile(durations, 99);
	}
	if (row.figures[LUGE_RATE_CALLS] > 0 || row.figures[LUGE_RATE_TOTAL] > 0)
		*LUGE_PUSH(&rates->rows) = row;
}

void luge_rates_release(struct luge_rates *rates)
{
	luge_flat_profile_release(&rates->baseline);
	free(rates->rows.items);
}
