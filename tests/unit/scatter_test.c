#include "lib/analysis/scatter.h"

#include "random.h"
#include "unit.h"

enum {
	CALLS = 100000,
	PARTS = 7,
};

/* Long after the recording's start, as in a snapshot, and spread wide enough to fill any limit. */
static struct luge_scatter_cell random_call(uint64_t *seed)
{
	uint64_t start_ns = (UINT64_C(1) << 50) + random_below(seed, UINT64_C(1) << 32);

	return (struct luge_scatter_cell){start_ns, random_magnitude(seed) >> 24, 1};
}

static void parts_merge_into_what_one_would_hold(void **state)
{
	struct luge_scatter whole = {0}, merged = {0}, parts[PARTS] = {0};
	uint64_t seed = 1, calls = 0;

	(void)state;
	for (size_t i = 0; i < CALLS; i++) {
		struct luge_scatter_cell call = random_call(&seed);
		/* Each part has a stretch of time, and so narrower columns than the whole. */
		struct luge_scatter *part = &parts[(call.start_ns >> 29) % PARTS];

		assert_int_equal(luge_scatter_add(&whole, call.start_ns, call.duration_ns), 0);
		assert_int_equal(luge_scatter_add(part, call.start_ns, call.duration_ns), 0);
	}
	for (size_t i = PARTS; i--;) {
		assert_int_equal(luge_scatter_merge(&merged, &parts[i]), 0);
		luge_scatter_release(&parts[i]);
	}
	luge_scatter_sort(&whole);
	luge_scatter_sort(&merged);
	assert_in_range(whole.cells.count, 4096, 16384);
	assert_int_equal(merged.cells.count, whole.cells.count);
	assert_memory_equal(merged.cells.items, whole.cells.items,
			    whole.cells.count * sizeof(*whole.cells.items));
	for (size_t i = 0; i < whole.cells.count; i++)
		calls += whole.cells.items[i].calls;
	assert_int_equal(calls, CALLS);
	luge_scatter_release(&whole);
	luge_scatter_release(&merged);
}

static void outliers_stay_as_they_were_among_many_calls(void **state)
{
	struct luge_scatter scatter = {0};
	uint64_t found = 0;

	(void)state;
	for (uint64_t i = 0; i < CALLS; i++)
		assert_int_equal(luge_scatter_add(&scatter, 1000 * i, i % 1000 ? 100 : 5000 + i),
				 0);
	luge_scatter_sort(&scatter);
	for (size_t i = 0; i < scatter.cells.count; i++) {
		const struct luge_scatter_cell *cell = &scatter.cells.items[i];

		if (cell->duration_ns == 100)
			continue;
		assert_int_equal(cell->start_ns, 1000 * found);
		assert_int_equal(cell->duration_ns, 5000 + found);
		assert_int_equal(cell->calls, 1);
		found += 1000;
	}
	assert_int_equal(found, CALLS);
	luge_scatter_release(&scatter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parts_merge_into_what_one_would_hold),
		cmocka_unit_test(outliers_stay_as_they_were_among_many_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
