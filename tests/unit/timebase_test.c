#include "lib/trace/timebase.h"

#include <stdlib.h>

#include "random.h"
#include "unit.h"

enum {
	ANCHOR_COUNT = 40,
	ANCHOR_STEP_NS = 60000000,
	SLOT_COUNT = 1000,
};

/* A counter of about 3 GHz, whose rate wanders by tens of parts in a million. */
static void make_drifting(struct luge_timebase *timebase, luge_anchors *anchors, uint64_t *seed)
{
	struct luge_anchor anchor = {(random_next(seed) >> 4) + ANCHOR_STEP_NS, 1000000000};

	for (size_t i = 0; i < ANCHOR_COUNT; i++) {
		assert_int_equal(LUGE_APPEND(anchors, anchor), 0);
		anchor.ticks += 3 * (uint64_t)ANCHOR_STEP_NS + random_below(seed, 9000);
		anchor.ns += ANCHOR_STEP_NS;
	}
	assert_int_equal(luge_timebase_find_jumps(timebase, anchors), 0);
	assert_int_equal(luge_timebase_finish(timebase, anchors), 0);
	assert_int_equal(timebase->jumps.count, 0);
	assert_true(timebase->segments.count > 3);
}

/* A single slot never takes the vector path, so it is the reference. */
TEST(slots_convert_together_as_they_do_one_by_one)
{
	static struct luge_slot slots[SLOT_COUNT], expected[SLOT_COUNT];

	for (uint64_t round = 0; round < RANDOM_SEEDS(200); round++) {
		struct luge_timebase timebase = {0};
		luge_anchors anchors = {0};
		uint64_t seed = round, ticks;
		struct luge_anchor last;

		make_drifting(&timebase, &anchors, &seed);
		last = anchors.items[ANCHOR_COUNT - 1];
		ticks = anchors.items[0].ticks - ANCHOR_STEP_NS;
		for (size_t i = 0; i < SLOT_COUNT; i++) {
			unsigned kind = random_below(&seed, 99) ? LUGE_SLOT_ENTRY : LUGE_SLOT_TEXT;

			ticks += random_below(&seed, 15000000) - 100000;
			slots[i] = expected[i] = luge_slot_make(kind, random_next(&seed), ticks);
			luge_timebase_convert(&timebase, last, &expected[i], 1);
		}
		luge_timebase_convert(&timebase, last, slots, SLOT_COUNT);
		assert_memory_equal(slots, expected, sizeof(slots));
		luge_timebase_release(&timebase);
		free(anchors.items);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slots_convert_together_as_they_do_one_by_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
