#include "lib/analysis/histogram.h"

#include <stdlib.h>

#include "random.h"
#include "unit.h"

static int by_value(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void check_percentiles(uint64_t *values, size_t count)
{
	struct luge_histogram histogram = {0};

	for (size_t i = 0; i < count; i++)
		luge_histogram_add(&histogram, values[i]);
	qsort(values, count, sizeof(*values), by_value);
	assert_int_equal(histogram.min, values[0]);
	assert_int_equal(histogram.max, values[count - 1]);
	for (size_t percent = 0, index = 0; percent <= 100; percent++) {
		uint64_t got = luge_histogram_percentile(&histogram, (unsigned)percent);
		uint64_t slack;

		while ((index + 1) * 100 < percent * count)
			index++;
		slack = count <= LUGE_HISTOGRAM_EXACT_MAX ? 0 : values[index] / 100;
		assert_that(LUGE_MAX(got, values[index]) - LUGE_MIN(got, values[index]) <= slack,
			    "p%zu of %zu values is %llu, not %llu", percent, count,
			    (unsigned long long)got, (unsigned long long)values[index]);
		assert_in_range(got, histogram.min, histogram.max);
	}
	luge_histogram_release(&histogram);
}

TEST(percentiles_are_exact_for_few_values_and_within_a_hundredth_for_many)
{
	uint64_t values[2000];

	for (uint64_t seed = 0, count = 1; count <= LUGE_COUNT_OF(values);
	     count += 1 + count / 20) {
		for (size_t i = 0; i < count; i++)
			values[i] = random_magnitude(&seed);
		check_percentiles(values, count);
		for (size_t i = 0; i < count; i++)
			values[i] = random_below(&seed, 1000);
		check_percentiles(values, count);
	}
}

TEST(values_around_each_power_of_two_stay_within_a_hundredth)
{
	uint64_t values[60];

	for (unsigned bit = 0; bit < 64; bit++) {
		for (size_t i = 0; i < LUGE_COUNT_OF(values); i++)
			values[i] = (UINT64_C(1) << bit) + i % 3 - 1;
		values[0] = 0;
		values[1] = UINT64_MAX;
		check_percentiles(values, LUGE_COUNT_OF(values));
	}
}

static void check_merge(uint64_t *seed, size_t first_count, size_t second_count)
{
	struct luge_histogram merged = {0}, second = {0}, all = {0};

	for (size_t i = 0; i < first_count + second_count; i++) {
		uint64_t value = random_magnitude(seed);

		assert_int_equal(luge_histogram_add(i < first_count ? &merged : &second, value), 0);
		assert_int_equal(luge_histogram_add(&all, value), 0);
	}
	assert_int_equal(luge_histogram_merge(&merged, &second), 0);
	assert_int_equal(merged.count, first_count + second_count);
	assert_int_equal(merged.min, all.min);
	assert_int_equal(merged.max, all.max);
	for (unsigned percent = 0; all.count && percent <= 100; percent++)
		assert_int_equal(luge_histogram_percentile(&merged, percent),
				 luge_histogram_percentile(&all, percent));
	luge_histogram_release(&merged);
	luge_histogram_release(&second);
	luge_histogram_release(&all);
}

TEST(merging_gives_what_adding_the_values_would)
{
	enum {
		EXACT = LUGE_HISTOGRAM_EXACT_MAX
	};
	static const size_t counts[] = {0, 1, EXACT / 2, EXACT - 1, EXACT, EXACT + 1, 500};
	uint64_t seed = 0;

	for (size_t i = 0; i < LUGE_COUNT_OF(counts); i++) {
		for (size_t j = 0; j < LUGE_COUNT_OF(counts); j++)
			check_merge(&seed, counts[i], counts[j]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			percentiles_are_exact_for_few_values_and_within_a_hundredth_for_many),
		cmocka_unit_test(values_around_each_power_of_two_stay_within_a_hundredth),
		cmocka_unit_test(merging_gives_what_adding_the_values_would),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
