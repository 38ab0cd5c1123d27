#include "lib/analysis/diff.h"

#include <stdlib.h>
#include <string.h>

/* Two runs of one program differ by this much: an interrupt, or a cache miss in every call. */
enum {
	NOISE_NS = 1000000,
	NOISE_NS_PER_CALL = 25,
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
	metrics[LUGE_METRIC_SELF] = figures->self_ns;
	return figures->seen;
}

static bool is_partial_in(struct luge_diff_side side, const struct luge_named_function *function)
{
	uint32_t index;

	return luge_recording_find(side.recording, function, &index) &&
	       side.recording->functions.items[index].is_partial;
}

static struct luge_change compare(struct luge_diff_side old, struct luge_diff_side new,
				  const struct luge_named_function *function)
{
	struct luge_change change = {.function = function,
				     .old_is_partial = is_partial_in(old, function),
				     .new_is_partial = is_partial_in(new, function)};
	uint32_t index;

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
	       growth > luge_scale(old, rule->allowed_ppm, 1000000);
}
