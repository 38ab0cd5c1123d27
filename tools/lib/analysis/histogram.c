#include "lib/analysis/histogram.h"

#include <errno.h>
#include <stdlib.h>

/* Returns NULL when out of memory. */
static uint64_t *row_at(struct luge_histogram *histogram, size_t row)
{
	if (!histogram->rows[row])
		histogram->rows[row] = calloc(LUGE_HISTOGRAM_ROW_SIZE, sizeof(uint64_t));
	return histogram->rows[row];
}

static int add_to_bucket(struct luge_histogram *histogram, uint64_t value, uint64_t count)
{
	size_t row = luge_histogram_row(value);
	uint64_t *counts = row_at(histogram, row);

	if (!counts)
		return -ENOMEM;
	counts[luge_histogram_column(value, row)] += count;
	return 0;
}

static uint64_t bucket_middle(unsigned row, unsigned column)
{
	return luge_histogram_middle(row * LUGE_HISTOGRAM_ROW_SIZE + column);
}

static void add_exactly(struct luge_histogram *histogram, uint64_t value)
{
	uint64_t i = histogram->count;

	for (; i && histogram->exact[i - 1] > value; i--)
		histogram->exact[i] = histogram->exact[i - 1];
	histogram->exact[i] = value;
}

static int use_buckets(struct luge_histogram *histogram)
{
	int error = 0;

	if (histogram->rows)
		return 0;
	histogram->rows = (uint64_t **)calloc(LUGE_HISTOGRAM_ROWS, sizeof(uint64_t *));
	if (!histogram->rows)
		return -ENOMEM;
	for (size_t i = 0; i < histogram->count && !error; i++)
		error = add_to_bucket(histogram, histogram->exact[i], 1);
	return error;
}

void luge_histogram_widen(struct luge_histogram *histogram, uint64_t min, uint64_t max)
{
	histogram->min = histogram->has_extremes ? LUGE_MIN(histogram->min, min) : min;
	histogram->max = LUGE_MAX(histogram->max, max);
	histogram->has_extremes = true;
}

int luge_histogram_add_slowly(struct luge_histogram *histogram, uint64_t value)
{
	luge_histogram_widen(histogram, value, value);
	if (histogram->rows || histogram->count == LUGE_HISTOGRAM_EXACT_MAX)
		return luge_histogram_add_estimates(histogram, value, 1);
	add_exactly(histogram, value);
	histogram->count++;
	return 0;
}

int luge_histogram_add_estimates(struct luge_histogram *histogram, uint64_t value, uint64_t count)
{
	if (use_buckets(histogram) < 0 || add_to_bucket(histogram, value, count) < 0)
		return -ENOMEM;
	histogram->count += count;
	return 0;
}

static int merge_buckets(struct luge_histogram *histogram, const struct luge_histogram *other)
{
	if (use_buckets(histogram) < 0)
		return -ENOMEM;
	for (size_t row = 0; row < LUGE_HISTOGRAM_ROWS; row++) {
		if (!other->rows[row])
			continue;
		if (!row_at(histogram, row))
			return -ENOMEM;
		for (size_t i = 0; i < LUGE_HISTOGRAM_ROW_SIZE; i++)
			histogram->rows[row][i] += other->rows[row][i];
	}
	histogram->count += other->count;
	return 0;
}

int luge_histogram_merge(struct luge_histogram *histogram, const struct luge_histogram *other)
{
	int error = 0;

	if (other->has_extremes)
		luge_histogram_widen(histogram, other->min, other->max);
	if (other->rows)
		return merge_buckets(histogram, other);
	for (size_t i = 0; i < other->count && !error; i++)
		error = luge_histogram_add(histogram, other->exact[i]);
	return error;
}

void luge_histogram_subtract(struct luge_histogram *histogram, const struct luge_histogram *earlier)
{
	for (size_t row = 0; histogram->rows && earlier->rows && row < LUGE_HISTOGRAM_ROWS; row++) {
		uint64_t *counts = histogram->rows[row];
		const uint64_t *old_counts = earlier->rows[row];

		for (size_t i = 0; counts && old_counts && i < LUGE_HISTOGRAM_ROW_SIZE; i++) {
			uint64_t taken = LUGE_MIN(counts[i], old_counts[i]);

			counts[i] -= taken;
			histogram->count -= taken;
		}
	}
}

void luge_histogram_release(struct luge_histogram *histogram)
{
	for (size_t row = 0; histogram->rows && row < LUGE_HISTOGRAM_ROWS; row++)
		free(histogram->rows[row]);
	free((void *)histogram->rows);
	*histogram = (struct luge_histogram){0};
}

uint64_t luge_histogram_percentile(const struct luge_histogram *histogram, unsigned percent)
{
	uint64_t rank = LUGE_MAX((histogram->count * percent + 99) / 100, 1);
	uint64_t seen = 0;

	if (!histogram->rows)
		return histogram->exact[rank - 1];
	for (unsigned row = 0; row < LUGE_HISTOGRAM_ROWS; row++) {
		for (unsigned column = 0; histogram->rows[row] && column < LUGE_HISTOGRAM_ROW_SIZE;
		     column++) {
			uint64_t middle = bucket_middle(row, column);

			seen += histogram->rows[row][column];
			if (seen >= rank)
				return LUGE_MIN(LUGE_MAX(middle, histogram->min), histogram->max);
		}
	}
	return histogram->max;
}

uint64_t luge_histogram_count_up_to(const struct luge_histogram *histogram, uint64_t last)
{
	uint64_t count = 0;

	/* An estimate can lie just outside the extremes. */
	if (last < histogram->min || last >= histogram->max)
		return last < histogram->min ? 0 : histogram->count;
	if (!histogram->rows) {
		while (count < histogram->count && histogram->exact[count] <= last)
			count++;
		return count;
	}
	for (unsigned row = 0; row < LUGE_HISTOGRAM_ROWS; row++) {
		for (unsigned column = 0; histogram->rows[row] && column < LUGE_HISTOGRAM_ROW_SIZE;
		     column++)
			count += bucket_middle(row, column) <= last ? histogram->rows[row][column]
								    : 0;
	}
	return count;
}
