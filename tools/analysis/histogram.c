#include "analysis/histogram.h"

#include <stdlib.h>

#include "ui/fail.h"

static void add_to_bucket(struct luge_histogram *histogram, uint64_t value)
{
	size_t row = luge_histogram_row(value);

	if (!histogram->rows[row])
		histogram->rows[row] = luge_new(LUGE_HISTOGRAM_ROW_SIZE, sizeof(uint64_t));
	histogram->rows[row][luge_histogram_column(value, row)]++;
}

static uint64_t bucket_middle(unsigned row, unsigned column)
{
	unsigned shift = luge_histogram_shift(row);
	uint64_t low = (uint64_t)(column + (row ? LUGE_HISTOGRAM_ROW_SIZE : 0)) << shift;

	return low + (UINT64_C(1) << shift) / 2;
}

static void add_exactly(struct luge_histogram *histogram, uint64_t value)
{
	uint64_t i = histogram->count;

	for (; i && histogram->exact[i - 1] > value; i--)
		histogram->exact[i] = histogram->exact[i - 1];
	histogram->exact[i] = value;
}

void luge_histogram_add_slowly(struct luge_histogram *histogram, uint64_t value)
{
	if (histogram->count == LUGE_HISTOGRAM_EXACT_MAX) {
		histogram->rows = (uint64_t **)luge_new(LUGE_HISTOGRAM_ROWS, sizeof(uint64_t *));
		for (size_t i = 0; i < LUGE_HISTOGRAM_EXACT_MAX; i++)
			add_to_bucket(histogram, histogram->exact[i]);
	}
	if (histogram->rows)
		add_to_bucket(histogram, value);
	else
		add_exactly(histogram, value);
	histogram->min = histogram->count++ ? LUGE_MIN(histogram->min, value) : value;
	histogram->max = LUGE_MAX(histogram->max, value);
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
