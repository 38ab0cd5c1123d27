#include "lib/analysis/spread.h"

#include <math.h>
#include <stdlib.h>

#include "lib/analysis/statistics.h"

enum {
	RUNS_FOR_OUTLIER = 4,
	OUTLIER_RANGES = 2,
	/* A figure's peers are the next few that are larger and smaller, within a factor. */
	PEERS_EACH_WAY = 7,
	PEER_FACTOR = 10,
	/* Together they count for at most this many degrees of freedom. */
	PEER_DEGREES_MAX = 4,
};

static size_t degrees_of(const size_t counts[LUGE_SIDE_COUNT])
{
	return counts[LUGE_OLD] + counts[LUGE_NEW] - 2;
}

/* One stall or cold cache would hide any change, so the slowest run is drawn in towards the rest.
 */
static void tame_outlier(double *sorted, size_t count)
{
	if (count >= RUNS_FOR_OUTLIER)
		sorted[count - 1] =
			fmin(sorted[count - 1],
			     sorted[count - 2] + OUTLIER_RANGES * (sorted[count - 2] - sorted[0]));
}

static double variation_of(const double *values, size_t count)
{
	double mean = luge_mean(values, count);

	if (count < 2 || mean <= 0)
		return NAN;
	return sqrt(luge_squares(values, count) / (double)(count - 1)) / mean;
}

struct luge_spread luge_spread_of(const struct luge_series *series, double resolution)
{
	struct luge_spread spread = {0};
	double means[LUGE_SIDE_COUNT];

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		double *values = series->values[s];
		size_t count = series->counts[s];

		spread.variations[s] = variation_of(values, count);
		spread.medians[s] = luge_median(values, count);
		for (size_t i = 0; i < count; i++)
			values[i] = log(values[i] + resolution);
		tame_outlier(values, count);
		means[s] = luge_mean(values, count);
		spread.variance += luge_squares(values, count) / (double)degrees_of(series->counts);
	}
	spread.shift = means[LUGE_NEW] - means[LUGE_OLD];
	return spread;
}

static double size_of(const struct luge_spread *spread)
{
	return fmax(spread->medians[LUGE_OLD], spread->medians[LUGE_NEW]);
}

static int by_size(const void *left, const void *right)
{
	const struct luge_spread *a = *(struct luge_spread *const *)left;
	const struct luge_spread *b = *(struct luge_spread *const *)right;

	if (size_of(a) != size_of(b))
		return size_of(a) > size_of(b) ? -1 : 1;
	return (a->variance > b->variance) - (a->variance < b->variance);
}

struct estimate {
	double variance;
	size_t degrees;
};

/* Among hundreds of figures, a few runs of some agree by luck. Their peers' noise corrects that. */
static struct estimate with_peers(struct luge_spread *const *sorted, size_t count, size_t index,
				  struct estimate own)
{
	double variances[2 * PEERS_EACH_WAY], size = size_of(sorted[index]), typical;
	size_t end = LUGE_MIN(index + PEERS_EACH_WAY + 1, count), peers = 0, degrees;

	for (size_t i = index - LUGE_MIN(index, (size_t)PEERS_EACH_WAY); i < end; i++) {
		if (i != index && size_of(sorted[i]) <= size * PEER_FACTOR &&
		    size_of(sorted[i]) >= size / PEER_FACTOR)
			variances[peers++] = sorted[i]->variance;
	}
	if (!peers)
		return own;
	/* The median of sample variances is below the true one by about this factor. */
	typical = luge_median(variances, peers) / pow(1 - 2 / (9 * (double)own.degrees), 3);
	degrees = LUGE_MIN(peers, (size_t)PEER_DEGREES_MAX);
	return (struct estimate){(own.variance * (double)own.degrees + typical * (double)degrees) /
					 (double)(own.degrees + degrees),
				 own.degrees + degrees};
}

static double chance_of(double shift, struct estimate noise, const struct luge_spread_test *test)
{
	double variance = noise.variance / (double)test->run_counts[LUGE_OLD] +
			  noise.variance / (double)test->run_counts[LUGE_NEW] + test->doubt;

	if (variance <= 0)
		return shift == 0 ? 1 : 0;
	return luge_student_tail(fabs(shift) / sqrt(variance), noise.degrees);
}

/* Half of the risk is shared out equally, and half by size, since large figures matter most. */
void luge_spreads_test(struct luge_spread **spreads, size_t count,
		       const struct luge_spread_test *test)
{
	double candidates = 0, whole = 0;

	qsort((void *)spreads, count, sizeof(*spreads), by_size);
	for (size_t i = 0; i < count && size_of(spreads[i]) > test->floor; i++) {
		candidates++;
		whole += size_of(spreads[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct estimate noise = {spreads[i]->variance, degrees_of(test->run_counts)};
		double share = size_of(spreads[i]) > test->floor
				       ? (1 / candidates + size_of(spreads[i]) / whole) / 2
				       : 1 / (double)count;

		if (test->shares_noise)
			noise = with_peers(spreads, count, i, noise);
		spreads[i]->is_clear =
			chance_of(spreads[i]->shift, noise, test) < share * test->risk;
	}
}
