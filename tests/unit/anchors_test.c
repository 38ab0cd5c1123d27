#include "format/anchors.h"

#include <stdlib.h>

#include "lib/trace/timebase.h"
#include "random.h"
#include "unit.h"

enum {
	ANCHOR_COUNT = 20000,
	STEP_MAX_NS = 200000,
	TICKS_PER_NS = 3,
	JUMP_COUNT = 4,
};

static void jump(struct luge_anchor *now, uint64_t *seed)
{
	uint64_t ns = 2 * (uint64_t)LUGE_CLOCK_JUMP_MIN_NS << random_below(seed, 10);

	if (random_below(seed, 2))
		now->ticks += TICKS_PER_NS * ns;
	else
		now->ns += ns;
}

/* Now and then two threads write their chunks in the other order than they read their anchors. */
static void make_anchors(luge_anchors *anchors, size_t jump_count, uint64_t seed)
{
	struct luge_anchor now = {UINT64_C(1) << 40, UINT64_C(1) << 35};

	for (size_t i = 1; i <= ANCHOR_COUNT; i++) {
		uint64_t ns = 1000 + random_below(&seed, STEP_MAX_NS);

		now = (struct luge_anchor){now.ticks + TICKS_PER_NS * ns, now.ns + ns};
		if (i < ANCHOR_COUNT && i % (ANCHOR_COUNT / (jump_count + 1)) == 0)
			jump(&now, &seed);
		assert_int_equal(LUGE_APPEND(anchors, now), 0);
		if (i > 1 && !random_below(&seed, 4)) {
			anchors->items[i - 1] = anchors->items[i - 2];
			anchors->items[i - 2] = now;
		}
	}
}

static luge_anchors sift(const luge_anchors *all)
{
	struct luge_anchor_sieve sieve = {0};
	luge_anchors kept = {0};

	assert_int_equal(LUGE_TRY_RESERVE(&kept, all->count + 1), 0);
	for (size_t i = 0; i < all->count; i++)
		kept.count += luge_anchor_sift(&sieve, all->items[i], kept.items + kept.count);
	if (sieve.held.ns)
		kept.items[kept.count++] = sieve.held;
	return kept;
}

static void check_sifting(size_t jump_count, uint64_t seed)
{
	struct luge_timebase exact = {0}, thinned = {0};
	luge_anchors all = {0}, kept;

	make_anchors(&all, jump_count, seed);
	kept = sift(&all);
	assert_true(kept.count < all.count / 10);
	assert_int_equal(luge_timebase_find_jumps(&exact, &all), 0);
	assert_int_equal(luge_timebase_find_jumps(&thinned, &kept), 0);
	assert_memory_equal(kept.items, all.items, sizeof(*all.items));
	assert_int_equal(kept.items[kept.count - 1].ticks, all.items[all.count - 1].ticks);
	assert_int_equal(exact.jumps.count, jump_count);
	assert_int_equal(thinned.jumps.count, jump_count);
	for (size_t i = 0; i < jump_count; i++) {
		const struct luge_clock_jump *a = &exact.jumps.items[i],
					     *b = &thinned.jumps.items[i];

		assert_int_equal(a->kind, b->kind);
		assert_int_equal(a->before.ticks, b->before.ticks);
		assert_int_equal(a->after.ticks, b->after.ticks);
	}
	luge_timebase_release(&exact);
	luge_timebase_release(&thinned);
	free(all.items);
	free(kept.items);
}

TEST(the_sieve_keeps_both_ends_and_both_sides_of_each_jump)
{
	for (uint64_t seed = 0; seed < RANDOM_SEEDS(100); seed++)
		check_sifting((size_t)seed % 2 * JUMP_COUNT, seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_sieve_keeps_both_ends_and_both_sides_of_each_jump),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
