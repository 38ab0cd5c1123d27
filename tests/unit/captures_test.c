#include "lib/reader/captures.h"

#include <stdlib.h>

#include "unit.h"

enum {
	FUNCTION = 77,
	SP = 0x5000,
};

static struct luge_captures captures;

static void add(unsigned kind, uint32_t index, uint64_t sp, uint64_t value)
{
	struct luge_slot slot = luge_slot_make_capture(kind, index, FUNCTION, sp, value);

	luge_captures_add(&captures, &slot);
}

static struct luge_slot event(unsigned kind, uint32_t function, uint64_t sp)
{
	return luge_slot_make(luge_slot_word(kind, function), sp, 1);
}

/* All zeros if nothing waits for the event. */
static struct luge_capture claim(struct luge_slot slot)
{
	struct luge_capture *set, copy = {0};

	assert_int_equal(luge_captures_claim(&captures, &slot, &set), 0);
	if (set)
		copy = *set;
	free(set);
	return copy;
}

static int reset(void **state)
{
	(void)state;
	memset(&captures, 0, sizeof(captures));
	return 0;
}

TEST(a_handler_in_between_has_a_set_of_its_own)
{
	struct luge_capture set;

	add(LUGE_SLOT_ARGUMENT, 0, SP, 10);
	add(LUGE_SLOT_ARGUMENT, 0, SP - 512, 20);
	assert_int_equal(claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP - 512)).arguments[0], 20);
	add(LUGE_SLOT_ARGUMENT, 1, SP, 11);
	add(LUGE_SLOT_CALLER, 0, SP, 12);
	set = claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP));
	assert_int_equal(set.argument_count, 2);
	assert_int_equal(set.arguments[0], 10);
	assert_int_equal(set.arguments[1], 11);
	assert_int_equal(set.caller_count, 1);
	assert_int_equal(captures.waiting_count, 0);
}

TEST(a_set_ends_at_a_missing_index)
{
	struct luge_capture set;

	add(LUGE_SLOT_ARGUMENT, 0, SP, 10);
	add(LUGE_SLOT_ARGUMENT, 2, SP, 12);
	add(LUGE_SLOT_CALLER, 1, SP, 13);
	set = claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP));
	assert_int_equal(set.argument_count, 1);
	assert_int_equal(set.caller_count, 0);
}

TEST(there_are_no_more_arguments_than_registers)
{
	for (uint32_t i = 0; i < LUGE_CALLERS_MAX; i++)
		add(LUGE_SLOT_ARGUMENT, i, SP, i);
	assert_int_equal(claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP)).argument_count,
			 LUGE_ARGUMENTS_MAX);
}

TEST(an_abandoned_set_goes_to_no_other_call)
{
	const struct luge_stack stack = {.range = {.low = 0x1000, .high = 0x9000}};
	struct luge_slot other = event(LUGE_SLOT_ENTRY, FUNCTION + 1, SP);
	struct luge_slot deeper = event(LUGE_SLOT_ENTRY, FUNCTION + 1, SP - 512);

	add(LUGE_SLOT_RESULT, 0, SP, 10);
	assert_false(claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP)).has_result);
	add(LUGE_SLOT_ARGUMENT, 0, SP, 10);
	luge_captures_expire(&captures, &deeper, &stack);
	assert_int_equal(claim(other).argument_count, 0);
	assert_int_equal(captures.waiting_count, 1);
	luge_captures_expire(&captures, &other, &stack);
	assert_int_equal(captures.waiting_count, 0);
}

TEST(only_the_latest_sets_wait)
{
	for (uint64_t i = 0; i <= LUGE_WAITING_CAPTURES_MAX; i++)
		add(LUGE_SLOT_RESULT, 0, SP - 16 * i, i);
	assert_false(claim(event(LUGE_SLOT_EXIT, FUNCTION, SP)).has_result);
	assert_int_equal(claim(event(LUGE_SLOT_EXIT, FUNCTION, SP - 16)).result, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_handler_in_between_has_a_set_of_its_own, reset),
		cmocka_unit_test_teardown(a_set_ends_at_a_missing_index, reset),
		cmocka_unit_test_teardown(there_are_no_more_arguments_than_registers, reset),
		cmocka_unit_test_teardown(an_abandoned_set_goes_to_no_other_call, reset),
		cmocka_unit_test_teardown(only_the_latest_sets_wait, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
