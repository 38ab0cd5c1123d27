/* A thread with very many stacks. */
#include <stdlib.h>

#include "calls/calls.h"
#include "calls/checkpoint.h"
#include "checked_allocator.h"
#include "random.h"
#include "unit.h"

enum {
	BASE = 1 << 24,
	STACK_BYTES = 4096,
	STRIDE_BYTES = STACK_BYTES + 64,
	STACKS = 2000,
};

static struct checked_allocator memory;

static uint64_t low_of(uint64_t number)
{
	return BASE + number * STRIDE_BYTES;
}

static void feed(struct luge_calls *calls, struct luge_slot slot)
{
	assert_int_equal(luge_calls_feed(calls, &slot, 1), 0);
}

static void declare(struct luge_calls *calls, uint64_t low, uint64_t bytes)
{
	feed(calls, luge_slot_make_stack(LUGE_STACK_COROUTINE, low, bytes));
}

static void record(struct luge_calls *calls, unsigned kind, uint32_t function, uint64_t sp)
{
	feed(calls, luge_slot_make(luge_slot_word(kind, function), sp, 1));
}

static void check_all_wake(struct luge_calls *calls)
{
	for (uint64_t i = 0; i < STACKS; i++) {
		record(calls, LUGE_SLOT_ENTRY, 1, low_of(i) + 100);
		assert_int_equal(calls->current->range.low, low_of(i));
		assert_int_equal(calls->current->range.high, low_of(i) + STACK_BYTES);
		assert_int_equal(calls->current->depth, 1);
	}
}

TEST(idle_stacks_take_little_room_and_keep_their_bounds)
{
	/* Upwards, downwards, and scattered. */
	static const uint64_t steps[] = {1, STACKS - 1, 777};

	for (size_t order = 0; order < LUGE_COUNT_OF(steps); order++) {
		struct luge_calls calls, rebuilt;
		struct luge_slot *slots;
		size_t count;

		assert_int_equal(luge_calls_init(&calls, checked_allocator_init(&memory), NULL), 0);
		for (uint64_t i = 0; i < STACKS; i++)
			declare(&calls, low_of(i * steps[order] % STACKS), STACK_BYTES);
		count = luge_calls_checkpoint_count(&calls);
		assert_true(count < 3 * LUGE_IDLE_STACKS_MAX);
		slots = calloc(count, sizeof(*slots));
		assert_non_null(slots);
		luge_calls_checkpoint(&calls, slots);
		assert_int_equal(luge_calls_init(&rebuilt, &memory.allocator, NULL), 0);
		assert_int_equal(luge_calls_feed(&rebuilt, slots, count), 0);
		check_all_wake(&calls);
		check_all_wake(&rebuilt);
		free(slots);
		luge_calls_release(&calls);
		luge_calls_release(&rebuilt);
		assert_int_equal(memory.live_bytes, 0);
	}
}

TEST(stacks_of_any_size_and_place_take_bounded_room)
{
	struct luge_calls calls;
	uint64_t random = 1;

	assert_int_equal(luge_calls_init(&calls, checked_allocator_init(&memory), NULL), 0);
	for (int i = 0; i < 3 * LUGE_DORMANT_ROWS_MAX; i++)
		declare(&calls, random_below(&random, UINT32_MAX),
			8 + random_below(&random, 99999));
	assert_int_equal(calls.stacks.dormant.count, LUGE_DORMANT_ROWS_MAX);
	assert_true(memory.live_bytes < LUGE_MIB);
	luge_calls_release(&calls);
	assert_int_equal(memory.live_bytes, 0);
}

static size_t count_open(const struct luge_calls *calls)
{
	size_t count = 0;

	for (uint64_t i = 0; i < STACKS; i++)
		count += luge_stacks_above(&calls->stacks, low_of(i))->depth;
	return count;
}

static void mute(struct luge_calls *calls, uint32_t function)
{
	const struct luge_patch_change change = {
		.first_function = function, .function_count = 1, .reason = LUGE_CHANGE_MUTED};

	luge_calls_pass_change(calls, &change, 1);
}

TEST(muting_reaches_the_stacks_that_earlier_switches_passed_over)
{
	struct luge_calls calls;

	assert_int_equal(luge_calls_init(&calls, checked_allocator_init(&memory), NULL), 0);
	for (uint32_t i = 0; i < STACKS; i++) {
		declare(&calls, low_of(i), STACK_BYTES);
		record(&calls, LUGE_SLOT_ENTRY, 1, low_of(i) + 200);
		record(&calls, LUGE_SLOT_ENTRY, 2 + i % 2, low_of(i) + 100);
	}
	mute(&calls, 9);
	record(&calls, LUGE_SLOT_ENTRY, 4, low_of(1) + 50);
	assert_int_equal(count_open(&calls), 2 * STACKS + 1);
	mute(&calls, 4);
	assert_int_equal(count_open(&calls), 2 * STACKS);
	mute(&calls, 2);
	assert_int_equal(count_open(&calls), STACKS + STACKS / 2);
	mute(&calls, 3);
	assert_int_equal(count_open(&calls), STACKS);
	assert_int_equal(luge_calls_checkpoint_count(&calls), 1 + 2 * STACKS);
	luge_calls_release(&calls);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(idle_stacks_take_little_room_and_keep_their_bounds),
		cmocka_unit_test(stacks_of_any_size_and_place_take_bounded_room),
		cmocka_unit_test(muting_reaches_the_stacks_that_earlier_switches_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
