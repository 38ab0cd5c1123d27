#include "lib/analysis/statistics.h"

#include <math.h>

#include "unit.h"

TEST(the_median_of_an_even_count_is_between_two)
{
	assert_true(luge_median((double[]){9, 1, 4}, 3) == 4);
	assert_true(luge_median((double[]){9, 1, 4, 2}, 4) == 3);
	assert_true(luge_median((double[]){7}, 1) == 7);
}

TEST(equal_values_have_no_spread_at_all)
{
	const double equal[] = {0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1};

	assert_true(luge_mean(equal, LUGE_COUNT_OF(equal)) == equal[0]);
	assert_true(luge_squares(equal, LUGE_COUNT_OF(equal)) == 0);
	assert_true(luge_squares((double[]){1, 2, 6}, 3) == 14);
}

TEST(students_tail_has_the_tabulated_values)
{
	static const struct {
		size_t degrees;
		double t, tail;
	} cases[] = {
		{1, 12.706, 0.025},  {2, 4.303, 0.025}, {3, 5.841, 0.005},
		{4, 2.132, 0.05},    {8, 4.501, 0.001}, {11, 4.437, 0.0005},
		{120, 1.980, 0.025}, {5, 0, 0.5},       {9, -1.833, 0.95},
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++) {
		double tail = luge_student_tail(cases[i].t, cases[i].degrees);

		assert_that(fabs(tail / cases[i].tail - 1) < 0.002, "case %zu gives %g", i, tail);
	}
	assert_true(luge_student_tail(INFINITY, 8) < 1e-15);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_median_of_an_even_count_is_between_two),
		cmocka_unit_test(equal_values_have_no_spread_at_all),
		cmocka_unit_test(students_tail_has_the_tabulated_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
