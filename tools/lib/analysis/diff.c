#include "lib/analysis/diff.h"

#include <stdlib.h>
#include <string.h>

/* Two runs of one program differ by this much: an interrupt, or a cache miss in every call. */
enum {
	NOISE_NS = 1000000,
	NOISE_NS_PER_CALL = 25,
};

enum {
	NOISE_DEVIATIONS = 3
};

/* Returns false if the walk did not visit the function. */
static bool read_figures(struct luge_diff_side side, uint32_t function,
			 uint64_t metrics[LUGE_METRIC_COUNT])
{
	const struct luge_figures *figures;

	if (function >= side.profile->groups.count)
		return false;
	figures = &side.profile->groups.items[function];
	metrics[LUGE_METRIC_CALLS] = figures->calls;
	metrics[LUGE_METRIC_TOTAL] = figures->total_ns;
	metrics[LUGE_METRIC_SELF] = luge_time_part(figures->self_ns, figures->self_wait, side.time);
	return figures->seen;
}

static bool is_partial_in(struct luge_diff_side side, const struct luge_named_function *function)
{
	uint32_t index;

	return luge_recording_find(side.recording, function, &index) &&
	       side.recording->functions.items[index].is_partial;
}

static void find_sampling(struct luge_diff_side side, const struct luge_named_function *function,
			  const struct luge_sampling_summary *sampling[LUGE_METRIC_COUNT])
{
	const struct luge_recording *recording = side.recording;
	uint32_t index;

	if (!recording->sampling.period_ns)
		return;
	sampling[LUGE_METRIC_SELF] = &recording->sampling;
	if (!luge_recording_find(recording, function, &index) ||
	    !recording->functions.items[index].is_timed)
		sampling[LUGE_METRIC_TOTAL] = &recording->sampling;
}

static struct luge_change compare(struct luge_diff_side old, struct luge_diff_side new,
				  const struct luge_named_function *function)
{
	struct luge_change change = {.function = function,
				     .old_is_partial = is_partial_in(old, function),
				     .new_is_partial = is_partial_in(new, function)};
	uint32_t index;

	find_sampling(old, function, change.old_sampling);
	find_sampling(new, function, change.new_sampling);
	change.in_old = luge_recording_find(old.recording, function, &index) &&
			read_figures(old, index, change.old);
	change.in_new = luge_recording_find(new.recording, function, &index) &&
			read_figures(new, index, change.new);
	return change;
}

static uint64_t size_of(const struct luge_change *change, enum luge_metric metric)
{
	return LUGE_MAX(change->old[metric], change->new[metric]) -
	       LUGE_MIN(change->old[metric], change->new[metric]);
}

static int by_size(const void *left, const void *right, void *context)
{
	const struct luge_change *a = left, *b = right;
	enum luge_metric metric = *(const enum luge_metric *)context;
	int order;

	if (size_of(a, metric) != size_of(b, metric))
		return size_of(a, metric) > size_of(b, metric) ? -1 : 1;
	order = strcmp(a->function->name, b->function->name);
	return order ? order : strcmp(a->function->module, b->function->module);
}

luge_changes luge_diff(struct luge_diff_side old, struct luge_diff_side new,
		       enum luge_metric metric)
{
	luge_changes changes = {0};

	for (size_t i = 0; i < new.recording->functions.count; i++) {
		struct luge_change change = compare(old, new, &new.recording->functions.items[i]);

		if (change.in_new)
			*LUGE_PUSH(&changes) = change;
	}
	for (size_t i = 0; i < old.recording->functions.count; i++) {
		struct luge_change change = compare(old, new, &old.recording->functions.items[i]);

		if (change.in_old && !change.in_new)
			*LUGE_PUSH(&changes) = change;
	}
	if (changes.count)
		qsort_r(changes.items, changes.count, sizeof(struct luge_change), by_size, &metric);
	return changes;
}

struct noise {
	uint64_t bound_ns; /* a few samples, and the longest gap */
	double variance;
};

/*
 * The samples that hit short calls vary as a Poisson count does. A long call is wrong only at its
 * ends, which limits the variance of a total.
 */
static void add_noise(struct noise *noise, const struct luge_sampling_summary *sampling,
		      const uint64_t figures[LUGE_METRIC_COUNT], enum luge_metric metric)
{
	double period_ns, uncertain_ns = (double)figures[metric];

	if (!sampling)
		return;
	period_ns = (double)sampling->coarsest_ns;
	if (metric == LUGE_METRIC_TOTAL)
		uncertain_ns =
			LUGE_MIN(uncertain_ns, period_ns * (double)figures[LUGE_METRIC_CALLS]);
	noise->variance += period_ns * uncertain_ns;
	noise->bound_ns = LUGE_MAX(noise->bound_ns, luge_sampling_resolution_ns(sampling) +
							    sampling->longest_gaps_ns[0]);
}

bool luge_change_is_sampling_noise(const struct luge_change *change, enum luge_metric metric)
{
	struct noise noise = {0};
	double beyond_ns;

	add_noise(&noise, change->old_sampling[metric], change->old, metric);
	add_noise(&noise, change->new_sampling[metric], change->new, metric);
	beyond_ns = ((double)size_of(change, metric) - (double)noise.bound_ns) / NOISE_DEVIATIONS;
	return noise.bound_ns && (beyond_ns <= 0 || beyond_ns * beyond_ns <= noise.variance);
}

static uint64_t floor_of(const struct luge_change *change, const struct luge_growth_rule *rule)
{
	if (rule->has_floor)
		return rule->floor;
	if (rule->metric == LUGE_METRIC_CALLS)
		return 0;
	return LUGE_MAX(NOISE_NS, NOISE_NS_PER_CALL * change->old[LUGE_METRIC_CALLS]);
}

bool luge_change_is_regression(const struct luge_change *change,
			       const struct luge_growth_rule *rule)
{
	uint64_t old = change->old[rule->metric];
	uint64_t growth = LUGE_MAX(change->new[rule->metric], old) - old;

	return !change->old_is_partial && growth > floor_of(change, rule) &&
	       growth > luge_scale(old, rule->allowed_ppm, 1000000) &&
	       !luge_change_is_sampling_noise(change, rule->metric);
}
