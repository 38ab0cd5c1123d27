#include "lib/analysis/drift.h"

#include <math.h>
#include <stdlib.h>

#include "lib/analysis/statistics.h"

enum {
	WITNESSES_MAX = 32,
	WITNESSES_FOR_DRIFT = 2,
	WITNESSES_FOR_PACES = 3,
	/* Of fewer, the majority may well be those that the program's author changed. */
	WITNESSES_FOR_MAJORITY = 8,
	/* One interrupt can double a shorter time. */
	WITNESS_LEAST_NS = 100000,
};

/* The median distance of a normal variable from its mean, in standard deviations. */
#define MEDIAN_DEVIATION 0.6745
/* The witnesses are taken to disagree only beyond this many times their own variance. */
#define CHANCE_VARIANCES 2
/* Where they are too few to show it, functions are taken to differ by this part of a drift. */
#define UNEVEN_SHARE 0.25

struct witness {
	size_t function;
	/* In a mean run. Both sides count alike, or the choice would favour one side's bad luck. */
	double running_ns;
};

/* The logarithms of the witnesses' time for each call, witness by witness and then run by run. */
struct levels {
	double *values;
	size_t run_count;
};

static const luge_run_functions *all_functions(const struct luge_run_figures *run)
{
	return run->all.count ? &run->all : &run->selected;
}

static const struct luge_amount *amounts_in(const struct luge_diff_side *side, size_t run,
					    size_t function)
{
	return luge_run_function(all_functions(&side->runs.items[run]), function)->amounts;
}

/* Returns 0 unless it has enough time on this side to be a witness. */
static double witness_ns(const struct luge_diff_side *side, size_t function)
{
	double mean_ns = 0;

	for (size_t run = 0; run < side->runs.count; run++) {
		const struct luge_amount *amounts = amounts_in(side, run, function);

		if (!amounts[LUGE_METRIC_CALLS].value || !amounts[LUGE_METRIC_SELF].running)
			return 0;
		mean_ns += (double)amounts[LUGE_METRIC_SELF].running / (double)side->runs.count;
	}
	if (mean_ns < WITNESS_LEAST_NS ||
	    mean_ns < LUGE_FEW_SAMPLES * (double)side->recording->sampling.coarsest_ns)
		return 0;
	return mean_ns;
}

/* Returns how many it found. They are in order, the largest first. */
static size_t find_witnesses(const struct luge_diff_side *sides,
			     struct witness witnesses[WITNESSES_MAX + 1])
{
	size_t count = 0;

	for (size_t i = 0; i < all_functions(&sides[LUGE_OLD].runs.items[0])->count; i++) {
		struct witness witness = {
			i, sqrt(witness_ns(&sides[LUGE_OLD], i) * witness_ns(&sides[LUGE_NEW], i))};
		size_t place = count;

		if (witness.running_ns <= 0)
			continue;
		for (; place && witnesses[place - 1].running_ns < witness.running_ns; place--)
			witnesses[place] = witnesses[place - 1];
		witnesses[place] = witness;
		count = LUGE_MIN(count + 1, (size_t)WITNESSES_MAX);
	}
	return count;
}

static double *levels_of(const struct levels *levels, size_t witness)
{
	return levels->values + witness * levels->run_count;
}

static struct levels read_levels(const struct luge_diff_side *side, const struct witness *witnesses,
				 size_t count)
{
	struct levels levels = {luge_xcalloc(WITNESSES_MAX * side->runs.count, sizeof(double)),
				side->runs.count};

	for (size_t w = 0; w < count; w++) {
		for (size_t run = 0; run < levels.run_count; run++) {
			const struct luge_amount *amounts =
				amounts_in(side, run, witnesses[w].function);

			levels_of(&levels, w)[run] = log((double)amounts[LUGE_METRIC_SELF].running /
							 (double)amounts[LUGE_METRIC_CALLS].value);
		}
	}
	return levels;
}

/* Finds the logarithm of each run's pace against its own side's, and takes it out of the levels. */
static void even_out(const struct levels *levels, size_t count, double *paces)
{
	double usual[WITNESSES_MAX], excess[WITNESSES_MAX], mean;

	for (size_t w = 0; w < count; w++) {
		for (size_t run = 0; run < levels->run_count; run++)
			paces[run] = levels_of(levels, w)[run];
		usual[w] = luge_median(paces, levels->run_count);
	}
	for (size_t run = 0; run < levels->run_count; run++) {
		for (size_t w = 0; w < count; w++)
			excess[w] = levels_of(levels, w)[run] - usual[w];
		paces[run] = luge_median(excess, count);
	}
	mean = luge_mean(paces, levels->run_count);
	for (size_t run = 0; run < levels->run_count; run++) {
		paces[run] -= mean;
		for (size_t w = 0; w < count; w++)
			levels_of(levels, w)[run] -= paces[run];
	}
}

/* How the level of each witness changed from OLD to NEW. */
struct shifts {
	double values[WITNESSES_MAX];
	double variances[WITNESSES_MAX];
	size_t count;
};

static struct shifts measure_shifts(const struct levels *levels, size_t count)
{
	size_t old_count = levels[LUGE_OLD].run_count, new_count = levels[LUGE_NEW].run_count;
	struct shifts shifts = {.count = count};

	for (size_t w = 0; w < count; w++) {
		const double *old = levels_of(&levels[LUGE_OLD], w);
		const double *new = levels_of(&levels[LUGE_NEW], w);
		double variance = (luge_squares(old, old_count) + luge_squares(new, new_count)) /
				  (double)LUGE_MAX(old_count + new_count - 2, (size_t)1);

		shifts.values[w] = luge_mean(new, new_count) - luge_mean(old, old_count);
		shifts.variances[w] = variance / (double)old_count + variance / (double)new_count;
	}
	return shifts;
}

/* A busy neighbour slows some code more than other code, so the witnesses' disagreement is doubt.
 */
static double follow_majority(const struct shifts *shifts, double *doubt)
{
	struct shifts sorted = *shifts;
	double shift = luge_median(sorted.values, sorted.count);
	double excess[WITNESSES_MAX];

	for (size_t w = 0; w < shifts->count; w++) {
		double deviation = (shifts->values[w] - shift) / MEDIAN_DEVIATION;

		excess[w] = deviation * deviation - CHANCE_VARIANCES * shifts->variances[w];
	}
	*doubt = fmax(luge_median(excess, shifts->count), 0);
	return shift;
}

/* Only as much as every one of them shows. */
static double follow_all(struct shifts *shifts, double *doubt)
{
	double least = INFINITY, most = -INFINITY, shift;

	for (size_t w = 0; w < shifts->count; w++) {
		least = fmin(least, shifts->values[w]);
		most = fmax(most, shifts->values[w]);
	}
	shift = fmin(fmax(least, 0), most);
	*doubt = pow(UNEVEN_SHARE * shift, 2) + luge_median(shifts->variances, shifts->count);
	return shift;
}

static double preemption_of(const struct luge_diff_side *side)
{
	double running_ns = 0, preempted_ns = 0;

	for (size_t run = 0; run < side->runs.count; run++) {
		const luge_run_functions *functions = all_functions(&side->runs.items[run]);

		for (size_t i = 0; i < functions->count; i++) {
			struct luge_amount self = functions->items[i].amounts[LUGE_METRIC_SELF];

			running_ns += (double)self.running;
			preempted_ns += (double)(self.value - self.running - self.fixed);
		}
	}
	return running_ns > 0 ? preempted_ns / running_ns : 0;
}

struct luge_drift luge_drift_estimate(const struct luge_diff_side sides[LUGE_SIDE_COUNT],
				      double max_factor)
{
	struct witness witnesses[WITNESSES_MAX + 1];
	struct luge_drift drift = {.witnesses = find_witnesses(sides, witnesses), .shared = 1};
	struct levels levels[LUGE_SIDE_COUNT];
	struct shifts shifts;

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		drift.preemption[s] = preemption_of(&sides[s]);
		drift.paces[s] = luge_xcalloc(sides[s].runs.count, sizeof(double));
		levels[s] = read_levels(&sides[s], witnesses, drift.witnesses);
		if (drift.witnesses >= WITNESSES_FOR_PACES)
			even_out(&levels[s], drift.witnesses, drift.paces[s]);
	}
	shifts = measure_shifts(levels, drift.witnesses);
	if (drift.witnesses >= WITNESSES_FOR_MAJORITY)
		drift.shared = exp(follow_majority(&shifts, &drift.doubt));
	else if (drift.witnesses >= WITNESSES_FOR_DRIFT)
		drift.shared = exp(follow_all(&shifts, &drift.doubt));
	drift.credited = fmin(fmax(drift.shared, 1 / max_factor), max_factor);
	/* Drift that is not allowed for leaves no doubt either. */
	if (drift.credited != drift.shared)
		drift.doubt *= pow(log(drift.credited) / log(drift.shared), 2);
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		for (size_t run = 0; run < sides[s].runs.count; run++)
			drift.paces[s][run] =
				exp(drift.paces[s][run]) * (s == LUGE_NEW ? drift.credited : 1);
		free(levels[s].values);
	}
	return drift;
}

/* A thread that waits for another waits longer when the machine holds that one up. */
static double wait_factor(const struct luge_drift *drift)
{
	return fmax(drift->credited * (1 + drift->preemption[LUGE_NEW]) /
			    (1 + drift->preemption[LUGE_OLD]),
		    1);
}

double luge_drift_remove(const struct luge_drift *drift,
			 const struct luge_diff_side sides[LUGE_SIDE_COUNT], enum luge_side side,
			 size_t run, enum luge_metric metric, size_t function)
{
	const struct luge_run_figures *figures = &sides[side].runs.items[run];
	struct luge_amount amount =
		luge_run_function(&figures->selected, function)->amounts[metric];
	bool may_wait_longer = side == LUGE_NEW && figures->has_several_threads;

	if (metric == LUGE_METRIC_CALLS)
		return (double)amount.value;
	return (double)amount.running / drift->paces[side][run] +
	       (double)amount.fixed / (may_wait_longer ? wait_factor(drift) : 1);
}

void luge_drift_release(struct luge_drift *drift)
{
	free(drift->paces[LUGE_OLD]);
	free(drift->paces[LUGE_NEW]);
}
