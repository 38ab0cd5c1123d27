#include "calls/track.h"

#include "checked_allocator.h"
#include "random.h"
#include "story.h"
#include "unit.h"

enum {
	SEEDS = RANDOM_SEEDS(400),
};

static struct story story;

static void compare_with_feed(uint64_t seed)
{
	struct checked_allocator memory;
	struct luge_calls fed, skimmed;
	uint64_t random = seed;

	assert_int_equal(luge_calls_init(&fed, checked_allocator_init(&memory), NULL), 0);
	assert_int_equal(luge_calls_init(&skimmed, &memory.allocator, NULL), 0);
	for (size_t done = 0, count; done < story.count; done += count) {
		count = (size_t)random_below(&random, 2000);
		count = LUGE_MIN(count, story.count - done);
		assert_int_equal(luge_calls_feed(&fed, story.slots + done, count), 0);
		assert_int_equal(luge_calls_track(&skimmed, story.slots + done, count), 0);
		assert_same_frames(&fed, &skimmed, seed);
		assert_int_equal(skimmed.event_count, fed.event_count);
		assert_int_equal(skimmed.last_ticks, fed.last_ticks);
	}
	luge_calls_release(&fed);
	luge_calls_release(&skimmed);
}

TEST(skimming_a_true_story_equals_feeding_it)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		story_tell(&story, seed);
		compare_with_feed(seed);
	}
}

TEST(skimming_garbage_equals_feeding_it)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		story_tell(&story, seed);
		story_garble(&story, seed, 8U << seed % 7);
		compare_with_feed(seed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(skimming_a_true_story_equals_feeding_it),
		cmocka_unit_test(skimming_garbage_equals_feeding_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
