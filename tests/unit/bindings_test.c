#include "patch/bindings.h"

#include "unit.h"

enum {
	OWNER = 1,
	OTHER_OWNER,
};

static const uint8_t unbound[1], traced[2], untraced[1];
static const uint8_t *slots[2];

static bool is_traced(const uint8_t *function)
{
	return function == &traced[0] || function == &traced[1];
}

static bool passes(size_t slot)
{
	return luge_bindings_are_traced(&slots[slot], unbound);
}

TEST(a_slot_passes_only_if_all_its_definitions_do)
{
	assert_false(passes(0));
	luge_bindings_add(OWNER, &slots[0], unbound, &traced[0], true);
	luge_bindings_add(OWNER, &slots[0], unbound, &traced[1], true);
	assert_true(passes(0));
	assert_false(luge_bindings_are_traced(&slots[0], untraced));
	luge_bindings_add(OWNER, &slots[0], unbound, untraced, false);
	assert_false(passes(0));
	luge_bindings_remove(OWNER);
}

TEST(an_owner_takes_only_its_own_slots_away)
{
	luge_bindings_add(OWNER, &slots[0], unbound, traced, true);
	luge_bindings_add(OTHER_OWNER, &slots[1], unbound, traced, true);
	luge_bindings_remove(OWNER);
	assert_true(!passes(0) && passes(1));
	luge_bindings_remove(OTHER_OWNER);
}

TEST(a_slot_whose_definitions_do_not_all_fit_never_passes)
{
	for (int i = 0; i < 100; i++)
		luge_bindings_add(OWNER, &slots[0], unbound, traced, true);
	assert_false(passes(0));
	luge_bindings_remove(OWNER);
}

TEST(an_update_tests_only_the_functions_in_its_code)
{
	luge_bindings_add(OWNER, &slots[0], unbound, &traced[0], false);
	luge_bindings_add(OWNER, &slots[1], unbound, &traced[1], false);
	luge_bindings_update(traced, 1, is_traced);
	assert_true(passes(0) && !passes(1));
	luge_bindings_remove(OWNER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slot_passes_only_if_all_its_definitions_do),
		cmocka_unit_test(an_owner_takes_only_its_own_slots_away),
		cmocka_unit_test(a_slot_whose_definitions_do_not_all_fit_never_passes),
		cmocka_unit_test(an_update_tests_only_the_functions_in_its_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
