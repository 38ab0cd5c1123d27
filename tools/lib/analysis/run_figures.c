#include "lib/analysis/run_figures.h"

#include <stdlib.h>

static struct luge_amount split(uint64_t ns, struct luge_wait wait, enum luge_time time)
{
	if (time == LUGE_TIME_CPU)
		return (struct luge_amount){.value = ns, .running = ns};
	if (time == LUGE_TIME_OFF_CPU)
		return (struct luge_amount){.value = ns, .fixed = ns};
	return (struct luge_amount){.value = ns,
				    .running = luge_time_part(ns, wait, LUGE_TIME_CPU),
				    .fixed = LUGE_MIN(wait.blocked_ns, ns)};
}

luge_run_functions luge_run_functions_of(const struct luge_flat_profile *profile,
					 const struct luge_recording *recording,
					 enum luge_time time, bool splits_waits,
					 struct luge_recording *catalog)
{
	const struct luge_wait none = {0};
	luge_run_functions functions = {0};

	for (size_t i = 0; i < profile->groups.count; i++) {
		const struct luge_figures *figures = &profile->groups.items[i];
		struct luge_amount *amounts;
		uint32_t index;

		if (!figures->seen)
			continue;
		index = luge_recording_adopt(catalog, &recording->functions.items[i]);
		if (index == LUGE_NO_FUNCTION)
			luge_fail_out_of_memory();
		LUGE_RESERVE(&functions, (size_t)index + 1);
		functions.count = LUGE_MAX(functions.count, (size_t)index + 1);
		functions.items[index].seen = true;
		amounts = functions.items[index].amounts;
		amounts[LUGE_METRIC_CALLS] =
			(struct luge_amount){.value = figures->calls, .fixed = figures->calls};
		amounts[LUGE_METRIC_TOTAL] =
			split(figures->total_ns, splits_waits ? figures->total_wait : none, time);
		amounts[LUGE_METRIC_SELF] =
			split(luge_time_part(figures->self_ns, figures->self_wait, time),
			      splits_waits ? figures->self_wait : none, time);
	}
	return functions;
}

const struct luge_run_function *luge_run_function(const luge_run_functions *functions, size_t index)
{
	static const struct luge_run_function uncalled;

	return index < functions->count ? &functions->items[index] : &uncalled;
}

void luge_diff_side_release(struct luge_diff_side *side)
{
	for (size_t i = 0; i < side->runs.count; i++) {
		free(side->runs.items[i].selected.items);
		free(side->runs.items[i].all.items);
	}
	free(side->runs.items);
}
