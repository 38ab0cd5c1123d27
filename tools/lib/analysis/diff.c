#include "lib/analysis/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two runs of one program differ by this much: an interrupt, or a cache miss in every call. */
enum {
	NOISE_NS = 1000000,
	NOISE_NS_PER_CALL = 25,
};

enum {
	NOISE_DEVIATIONS = 3,
	EXACT_RESOLUTION_NS = 1000,
	MILLION = 1000000,
};

/* The chance that noise fails any function of a program that has not changed. */
#define FALSE_ALARM_RISK 0.025
/* A cause that explains less of a change than this is not named. */
#define MINOR_SHARE 0.25

struct comparer {
	const struct luge_diff_side *sides;
	const struct luge_recording *catalog;
	const struct luge_growth_rule *rule;
	struct luge_diff diff;
};

static void read_side(struct luge_change *change, size_t index, const struct luge_diff_side *side,
		      enum luge_side s)
{
	const struct luge_recording *recording = side->recording;
	uint32_t own;
	bool is_known = luge_recording_find(recording, change->function, &own);

	change->is_partial[s] = is_known && recording->functions.items[own].is_partial;
	if (recording->sampling.period_ns) {
		change->measures[LUGE_METRIC_SELF].samplings[s] = &recording->sampling;
		if (!is_known || !recording->functions.items[own].is_timed)
			change->measures[LUGE_METRIC_TOTAL].samplings[s] = &recording->sampling;
	}
	for (size_t m = 0; m < LUGE_METRIC_COUNT; m++) {
		uint64_t sum = 0;

		for (size_t run = 0; run < side->runs.count; run++) {
			const struct luge_run_function *function =
				luge_run_function(&side->runs.items[run].selected, index);

			change->is_in[s] |= function->seen;
			sum += function->amounts[m].value;
		}
		change->measures[m].means[s] =
			(sum + side->runs.count / 2) / LUGE_MAX(side->runs.count, 1);
	}
}

static void pair_functions(struct comparer *comparer)
{
	for (size_t i = 0; i < comparer->catalog->functions.count; i++) {
		struct luge_change change = {.function = &comparer->catalog->functions.items[i]};

		read_side(&change, i, &comparer->sides[LUGE_OLD], LUGE_OLD);
		read_side(&change, i, &comparer->sides[LUGE_NEW], LUGE_NEW);
		if (change.is_in[LUGE_OLD] || change.is_in[LUGE_NEW])
			*LUGE_PUSH(&comparer->diff.changes) = change;
	}
}

static bool is_judged(const struct luge_growth_rule *rule, enum luge_metric metric)
{
	return metric == rule->metric || (metric == LUGE_METRIC_TOTAL && rule->judges_total_too);
}

/* The allowance for each call is a guess at the noise, and is not needed once that is measured. */
static double floor_of(const struct comparer *comparer, enum luge_metric metric, uint64_t old_calls)
{
	if (comparer->rule->has_floor && is_judged(comparer->rule, metric))
		return (double)comparer->rule->floor;
	if (metric == LUGE_METRIC_CALLS)
		return 0;
	return comparer->diff.knows_spread ? NOISE_NS
					   : fmax(NOISE_NS, NOISE_NS_PER_CALL * (double)old_calls);
}

static void take_as_recorded(struct luge_measure *measure)
{
	measure->net = (struct luge_spread){
		.medians = {(double)measure->means[LUGE_OLD], (double)measure->means[LUGE_NEW]},
		.variations = {NAN, NAN},
		.is_clear = measure->means[LUGE_OLD] != measure->means[LUGE_NEW],
	};
}

static double resolution_of(const struct luge_measure *measure, enum luge_metric metric)
{
	uint64_t resolution = metric == LUGE_METRIC_CALLS ? 1 : EXACT_RESOLUTION_NS;

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		if (measure->samplings[s])
			resolution = LUGE_MAX(resolution, measure->samplings[s]->coarsest_ns);
	}
	return (double)resolution;
}

static void fill_series(const struct comparer *comparer, const struct luge_change *change,
			enum luge_metric metric, const struct luge_series *series)
{
	size_t function = (size_t)(change->function - comparer->catalog->functions.items);

	for (enum luge_side s = 0; s < LUGE_SIDE_COUNT; s++) {
		for (size_t run = 0; run < series->counts[s]; run++)
			series->values[s][run] = luge_drift_remove(
				&comparer->diff.drift, comparer->sides, s, run, metric, function);
	}
}

static void measure_spreads(const struct comparer *comparer, enum luge_metric metric)
{
	const struct luge_diff *diff = &comparer->diff;
	bool is_time = metric != LUGE_METRIC_CALLS;
	struct luge_spread **spreads =
		(struct luge_spread **)luge_xcalloc(diff->changes.count + 1, sizeof(*spreads));
	struct luge_spread_test test = {
		.risk = FALSE_ALARM_RISK / (comparer->rule->judges_total_too ? 2 : 1),
		.floor = floor_of(comparer, metric, 0),
		.doubt = is_time ? diff->drift.doubt : 0,
		.shares_noise = is_time,
	};
	struct luge_series series;

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		series.counts[s] = test.run_counts[s] = comparer->sides[s].runs.count;
		series.values[s] = luge_xcalloc(series.counts[s], sizeof(double));
	}
	for (size_t i = 0; i < diff->changes.count; i++) {
		struct luge_measure *measure = &diff->changes.items[i].measures[metric];

		fill_series(comparer, &diff->changes.items[i], metric, &series);
		measure->net = luge_spread_of(&series, resolution_of(measure, metric));
		spreads[i] = &measure->net;
	}
	luge_spreads_test(spreads, diff->changes.count, &test);
	free(series.values[LUGE_OLD]);
	free(series.values[LUGE_NEW]);
	free((void *)spreads);
}

/*
 * The samples that hit short calls vary as a Poisson count does. A long call is wrong only at its
 * ends, which limits the variance of a total. Several runs show that variance, and the gaps, in
 * their spread.
 */
static bool is_sampling_noise(const struct luge_change *change, enum luge_metric metric,
			      bool knows_spread)
{
	const struct luge_measure *measure = &change->measures[metric];
	double bound_ns = 0, variance = 0;

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		const struct luge_sampling_summary *sampling = measure->samplings[s];
		double calls = (double)change->measures[LUGE_METRIC_CALLS].means[s];
		double uncertain_ns = (double)measure->means[s], period_ns;

		if (!sampling)
			continue;
		period_ns = (double)sampling->coarsest_ns;
		if (metric == LUGE_METRIC_TOTAL)
			uncertain_ns = fmin(uncertain_ns, period_ns * calls);
		variance += knows_spread ? 0 : period_ns * uncertain_ns;
		bound_ns =
			fmax(bound_ns, (double)(luge_sampling_resolution_ns(sampling) +
						(knows_spread ? 0 : sampling->longest_gaps_ns[0])));
	}
	return bound_ns > 0 && fabs(luge_measure_net_growth(measure)) <=
				       bound_ns + NOISE_DEVIATIONS * sqrt(variance);
}

static bool is_above_floor(const struct comparer *comparer, const struct luge_change *change,
			   enum luge_metric metric)
{
	const struct luge_measure *measure = &change->measures[metric];

	return !measure->is_sampling_noise &&
	       fabs(luge_measure_net_growth(measure)) >
		       floor_of(comparer, metric,
				change->measures[LUGE_METRIC_CALLS].means[LUGE_OLD]);
}

/* Self time is the last to be judged, and so the one to be named if total time fails too. */
static void judge(const struct comparer *comparer, struct luge_change *change)
{
	const struct luge_growth_rule *rule = comparer->rule;

	for (enum luge_metric metric = 0; metric < LUGE_METRIC_COUNT; metric++) {
		struct luge_measure *measure = &change->measures[metric];

		measure->is_sampling_noise =
			is_sampling_noise(change, metric, comparer->diff.knows_spread);
		measure->has_grown =
			rule->has_limit && is_judged(rule, metric) &&
			!change->is_partial[LUGE_OLD] && is_above_floor(comparer, change, metric) &&
			luge_measure_net_growth(measure) * MILLION >
				measure->net.medians[LUGE_OLD] * (double)rule->allowed_ppm;
		if (measure->has_grown && measure->net.is_clear) {
			change->has_failed = true;
			change->failed_metric = metric;
		}
	}
}

static bool is_notable(const struct comparer *comparer, const struct luge_change *change,
		       enum luge_metric metric)
{
	return is_judged(comparer->rule, metric) && change->measures[metric].net.is_clear &&
	       is_above_floor(comparer, change, metric);
}

static double log_ratio(const struct luge_measure *measure)
{
	return log(fmax(measure->net.medians[LUGE_NEW], 1) /
		   fmax(measure->net.medians[LUGE_OLD], 1));
}

static enum luge_cause cause_of(const struct luge_change *change, enum luge_metric metric)
{
	const struct luge_measure *measures = change->measures;
	double whole = log_ratio(&measures[metric]);
	double calls_share = whole == 0 ? 0 : log_ratio(&measures[LUGE_METRIC_CALLS]) / whole;

	if (metric == LUGE_METRIC_CALLS || calls_share > 1 - MINOR_SHARE)
		return LUGE_CAUSE_CALLS;
	if (calls_share >= MINOR_SHARE)
		return LUGE_CAUSE_BOTH;
	return luge_measure_net_growth(&measures[LUGE_METRIC_SELF]) /
				       luge_measure_net_growth(&measures[metric]) <
			       MINOR_SHARE
		       ? LUGE_CAUSE_CALLEES
		       : LUGE_CAUSE_TIME_PER_CALL;
}

static void explain(const struct comparer *comparer, struct luge_change *change)
{
	enum luge_metric metric = comparer->rule->metric;

	if (change->has_failed)
		metric = change->failed_metric;
	else if (!is_notable(comparer, change, metric))
		metric = LUGE_METRIC_TOTAL;
	if (!change->is_in[LUGE_OLD] || !change->is_in[LUGE_NEW] ||
	    luge_change_is_partial(change) || !is_notable(comparer, change, metric))
		return;
	change->cause = cause_of(change, metric);
	change->is_growth = luge_measure_net_growth(&change->measures[metric]) > 0;
}

/* Where the spread is known, a large change that is only noise must not bury a real one. */
static int tier_of(const struct comparer *comparer, const struct luge_change *change)
{
	if (!comparer->diff.knows_spread || change->has_failed)
		return 0;
	return is_notable(comparer, change, comparer->rule->metric) ? 1 : 2;
}

static int by_rank(const void *left, const void *right, void *context)
{
	const struct comparer *comparer = context;
	const struct luge_change *a = left, *b = right;
	double a_size = fabs(luge_measure_net_growth(&a->measures[comparer->rule->metric]));
	double b_size = fabs(luge_measure_net_growth(&b->measures[comparer->rule->metric]));
	int order = tier_of(comparer, a) - tier_of(comparer, b);

	if (!order)
		order = (a_size < b_size) - (a_size > b_size);
	if (!order)
		order = strcmp(a->function->name, b->function->name);
	if (!order)
		order = strcmp(a->function->module, b->function->module);
	return order ? order
		     : strcmp(luge_function_label(a->function), luge_function_label(b->function));
}

struct luge_diff luge_diff(const struct luge_diff_side sides[LUGE_SIDE_COUNT],
			   const struct luge_recording *catalog,
			   const struct luge_growth_rule *rule)
{
	struct comparer comparer = {
		sides, catalog, rule, {.knows_spread = luge_diff_knows_spread(sides)}};
	struct luge_diff *diff = &comparer.diff;

	pair_functions(&comparer);
	if (diff->knows_spread)
		diff->drift = luge_drift_estimate(sides, 1 + (double)rule->max_drift_ppm / MILLION);
	for (enum luge_metric metric = 0; metric < LUGE_METRIC_COUNT; metric++) {
		if (diff->knows_spread)
			measure_spreads(&comparer, metric);
		for (size_t i = 0; !diff->knows_spread && i < diff->changes.count; i++)
			take_as_recorded(&diff->changes.items[i].measures[metric]);
	}
	for (size_t i = 0; i < diff->changes.count; i++) {
		judge(&comparer, &diff->changes.items[i]);
		explain(&comparer, &diff->changes.items[i]);
	}
	if (diff->changes.count)
		qsort_r(diff->changes.items, diff->changes.count, sizeof(struct luge_change),
			by_rank, &comparer);
	return *diff;
}

void luge_diff_release(struct luge_diff *diff)
{
	free(diff->changes.items);
	luge_drift_release(&diff->drift);
}
