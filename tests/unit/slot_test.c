#include "format/slot.h"

#include "unit.h"

#define DAY_TICKS (UINT64_C(86400) * 3000000000)

TEST(a_switch_of_any_age_comes_before_a_new_slot)
{
	for (uint64_t days = 1; days < 1000; days += 7) {
		uint64_t now = DAY_TICKS + days * DAY_TICKS;
		const struct luge_slot slots[] = {
			luge_slot_make_stack(LUGE_STACK_THREAD, 4096, 4096),
			luge_slot_make(LUGE_SLOT_ENTRY, 8000, now - 100),
			luge_slot_make(LUGE_SLOT_EXIT, 8000, now - 50)};

		assert_int_equal(luge_slots_before(slots, 3, now, DAY_TICKS), 1);
		assert_int_equal(luge_slots_before(slots, 3, now, now - 70), 2);
		assert_int_equal(luge_slots_before(slots, 3, now, now), 3);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_switch_of_any_age_comes_before_a_new_slot),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
