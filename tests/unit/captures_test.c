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

static void add_head(uint8_t argument, uint16_t bytes)
{
	add(LUGE_SLOT_STRING, 0, SP,
	    luge_string_head_pack((struct luge_string_head){.bytes = bytes, .argument = argument}));
}

static void add_string(uint8_t argument, const char *text)
{
	add_head(argument, (uint16_t)strlen(text));
	for (uint32_t i = 0; 8 * (size_t)i < strlen(text); i++)
		add(LUGE_SLOT_STRING, i + 1, SP,
		    luge_text_piece(text, strlen(text), 8 * (size_t)i));
}

TEST(a_string_counts_only_when_it_is_whole)
{
	struct luge_capture set;

	add(LUGE_SLOT_STRING, 1, SP, 'a');
	add_head(0, 9);
	add(LUGE_SLOT_STRING, 2, SP, 'b');
	add_head(1, LUGE_STRING_MAX_BYTES + 1);
	add_head(LUGE_ARGUMENTS_MAX, 0);
	add_string(2, "nine long");
	add_head(3, 1);
	set = claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP));
	assert_int_equal(set.string_count, 1);
	assert_string_equal(set.strings[0].text, "nine long");
}

TEST(the_strings_of_an_abandoned_call_are_replaced)
{
	struct luge_capture set;

	for (uint8_t i = 0; i < LUGE_ARGUMENTS_MAX; i++)
		add_string(i, "abandoned");
	add_string(0, "");
	add_string(1, "new");
	set = claim(event(LUGE_SLOT_ENTRY, FUNCTION, SP));
	assert_int_equal(set.string_count, 2);
	assert_string_equal(set.strings[0].text, "");
	assert_string_equal(set.strings[1].text, "new");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_handler_in_between_has_a_set_of_its_own, reset),
		cmocka_unit_test_teardown(a_set_ends_at_a_missing_index, reset),
		cmocka_unit_test_teardown(there_are_no_more_arguments_than_registers, reset),
		cmocka_unit_test_teardown(an_abandoned_set_goes_to_no_other_call, reset),
		cmocka_unit_test_teardown(only_the_latest_sets_wait, reset),
		cmocka_unit_test_teardown(a_string_counts_only_when_it_is_whole, reset),
		cmocka_unit_test_teardown(the_strings_of_an_abandoned_call_are_replaced, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
