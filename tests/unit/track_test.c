#include "calls/track.h"

#include "checked_allocator.h"
#include "random.h"
#include "random_trace.h"
#include "unit.h"

enum {
	SEEDS = RANDOM_SEEDS(400),
};

static struct random_trace trace;

static void assert_same_ages(const struct luge_calls *fed, const struct luge_calls *tracked)
{
	assert_int_equal(tracked->paused_ticks, fed->paused_ticks);
	for (size_t depth = 1; depth <= fed->stacks.own.depth; depth++) {
		const struct luge_frame *a = &fed->stacks.own.frames[depth];
		const struct luge_frame *b = &tracked->stacks.own.frames[depth];

		assert_int_equal(b->is_entered, a->is_entered);
		assert_int_equal(luge_calls_age_of(tracked, b), luge_calls_age_of(fed, a));
	}
}

static void compare_with_feed(uint64_t seed)
{
	struct checked_allocator memory;
	struct luge_calls fed, tracked;
	uint64_t random = seed;

	assert_int_equal(luge_calls_init(&fed, checked_allocator_init(&memory), NULL), 0);
	assert_int_equal(luge_calls_init(&tracked, &memory.allocator, NULL), 0);
	for (size_t done = 0, count; done < trace.count; done += count) {
		count = (size_t)random_below(&random, 2000);
		count = LUGE_MIN(count, trace.count - done);
		assert_int_equal(luge_calls_feed(&fed, trace.slots + done, count), 0);
		assert_int_equal(luge_calls_track(&tracked, trace.slots + done, count), 0);
		assert_same_frames(&fed, &tracked, seed);
		assert_same_ages(&fed, &tracked);
		assert_int_equal(tracked.event_count, fed.event_count);
		assert_int_equal(tracked.last_ticks, fed.last_ticks);
	}
	luge_calls_release(&fed);
	luge_calls_release(&tracked);
}

TEST(tracking_a_valid_trace_equals_feeding_it)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		random_trace_generate(&trace, seed);
		compare_with_feed(seed);
	}
}

TEST(tracking_garbage_equals_feeding_it)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		random_trace_generate(&trace, seed);
		random_trace_garble(&trace, seed, 8U << seed % 7);
		compare_with_feed(seed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tracking_a_valid_trace_equals_feeding_it),
		cmocka_unit_test(tracking_garbage_equals_feeding_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
