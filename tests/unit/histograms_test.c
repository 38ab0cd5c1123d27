#include "calls/histograms.h"

#include "checked_allocator.h"
#include "unit.h"

enum {
	FUNCTIONS = 3000,
	BUCKETS_EACH = 3,
};

TEST(every_bucket_survives_growth_and_is_given_once_as_changed)
{
	struct checked_allocator memory;
	struct luge_histograms histograms;
	struct luge_bucket bucket;
	size_t count = 0, cursor = 0;

	assert_int_equal(luge_histograms_init(&histograms, checked_allocator_init(&memory)), 0);
	for (uint32_t i = 0; i < 2 * FUNCTIONS * BUCKETS_EACH; i++) {
		bucket = (struct luge_bucket){i / BUCKETS_EACH % FUNCTIONS, i % BUCKETS_EACH, 0};
		bucket.count = 1 + bucket.function + bucket.number;
		assert_int_equal(luge_histograms_add(&histograms, bucket), 0);
	}
	for (; luge_histograms_take_changed(&histograms, &cursor, &bucket); count++)
		assert_int_equal(bucket.count, 2 * (1 + bucket.function + bucket.number));
	assert_int_equal(count, FUNCTIONS * BUCKETS_EACH);
	assert_true(memory.live_bytes < 14 * count);
	cursor = 0;
	assert_false(luge_histograms_take_changed(&histograms, &cursor, &bucket));
	luge_histograms_release(&histograms);
	assert_int_equal(memory.live_bytes, 0);
}

TEST(a_count_goes_on_past_its_cell)
{
	struct luge_bucket bucket = {LUGE_BUCKET_COUNT_MASK >> 3, LUGE_HISTOGRAM_BUCKETS - 1,
				     LUGE_BUCKET_COUNT_MASK - 1};
	uint64_t key = luge_histograms_key(bucket.function, bucket.number);
	struct checked_allocator memory;
	struct luge_histograms histograms;
	struct luge_bucket found;
	size_t cursor = 0;

	assert_int_equal(luge_histograms_init(&histograms, checked_allocator_init(&memory)), 0);
	assert_int_equal(luge_histograms_set(&histograms, bucket), 0);
	assert_true(
		luge_histograms_increment(&histograms, luge_histograms_probe(&histograms, key), 1));
	assert_false(
		luge_histograms_increment(&histograms, luge_histograms_probe(&histograms, key), 1));
	bucket.count = (UINT64_C(1) << 40) + 1;
	assert_int_equal(luge_histograms_add(&histograms, bucket), 0);
	assert_true(
		luge_histograms_increment(&histograms, luge_histograms_probe(&histograms, key), 1));
	assert_true(luge_histograms_next(&histograms, &cursor, &found));
	bucket.count += LUGE_BUCKET_COUNT_MASK + 1;
	assert_memory_equal(&found, &bucket, sizeof(found));
	luge_histograms_release(&histograms);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_bucket_survives_growth_and_is_given_once_as_changed),
		cmocka_unit_test(a_count_goes_on_past_its_cell),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
