#include "lib/analysis/sketch.h"

#include "lib/recording/recording.h"
#include "random.h"
#include "unit.h"

enum {
	CALLS = 50000,
	LONG_NS = 1000000,
};

static void add_call(struct luge_sketch *sketch, uint32_t function, uint32_t level,
		     uint64_t start_ns, uint64_t ns)
{
	struct luge_bar call = {.start_ns = start_ns,
				.end_ns = start_ns + ns,
				.duration_ns = ns,
				.calls = 1,
				.function = function,
				.level = level};

	luge_sketch_add_call(sketch, call, &(struct luge_capture){0});
}

static void short_calls_are_joined_and_a_long_one_keeps_its_callee(void **state)
{
	struct luge_sketch sketch = {0};
	uint64_t now_ns = 0;

	(void)state;
	for (uint32_t i = 0; i < CALLS; i++) {
		uint64_t ns = i == CALLS / 2 ? LONG_NS : 10;

		add_call(&sketch, 9, 2, now_ns + 1, ns - 2);
		add_call(&sketch, i <= CALLS / 2 ? 1 : 1 + i % 2, 1, now_ns, ns);
		now_ns += ns + 5;
	}
	add_call(&sketch, 0, 0, 0, now_ns);

	const struct luge_bar *bars = sketch.bars.items;

	assert_int_equal(sketch.bars.count, 5);
	assert_true(bars[0].calls == CALLS / 2 && bars[0].duration_ns == 10 * bars[0].calls);
	assert_true(bars[0].function == 1 && bars[0].lacks_callees && !bars[0].capture);
	assert_true(bars[1].function == 9 && bars[1].duration_ns == LONG_NS - 2);
	assert_true(bars[2].calls == 1 && !bars[2].lacks_callees && bars[2].capture);
	assert_true(bars[3].calls == CALLS / 2 - 1 && bars[3].function == LUGE_NO_FUNCTION);
	luge_sketch_coarsen(&sketch, 0);
	assert_int_equal(sketch.bars.count, 1);
	assert_true(bars[0].duration_ns == now_ns && bars[0].lacks_callees);
	luge_sketch_release(&sketch);
}

static void joined_waits_keep_their_order_and_their_time(void **state)
{
	struct luge_sketch sketch = {0};
	uint64_t seed = 1, now_ns = 0, blocked_ns = 0, end_ns = 0;

	(void)state;
	for (size_t i = 0; i < CALLS; i++) {
		uint64_t ns = 1 + (random_magnitude(&seed) >> 44);

		luge_sketch_add_lull(&sketch, (struct luge_lull){.start_ns = now_ns,
								 .end_ns = now_ns + ns,
								 .wait.blocked_ns = ns});
		blocked_ns += ns;
		now_ns += ns + random_below(&seed, 1000);
	}
	assert_in_range(sketch.lulls.count, 100, 1024);
	for (size_t i = 0; i < sketch.lulls.count; i++) {
		assert_true(sketch.lulls.items[i].start_ns >= end_ns);
		end_ns = sketch.lulls.items[i].end_ns;
		blocked_ns -= sketch.lulls.items[i].wait.blocked_ns;
	}
	assert_int_equal(blocked_ns, 0);
	luge_sketch_release(&sketch);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_calls_are_joined_and_a_long_one_keeps_its_callee),
		cmocka_unit_test(joined_waits_keep_their_order_and_their_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
