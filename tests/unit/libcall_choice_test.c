#include "options/libcall_choice.h"

#include <errno.h>

#include "unit.h"

static struct luge_libcall_choice choice_of(const char *list)
{
	struct luge_libcall_choice choice;
	struct luge_problem problem;

	assert_int_equal(luge_libcall_choice_parse(&choice, list, &problem), 0);
	return choice;
}

TEST(the_default_is_every_function_that_blocks)
{
	struct luge_libcall_choice choice = choice_of(LUGE_DEFAULT_LIBCALLS);

	for (size_t i = 0; i < LUGE_LIBCALL_COUNT; i++)
		assert_int_equal(choice.is_chosen[i], luge_libcalls[i].blocks);
}

TEST(items_add_up_and_a_function_counts_once)
{
	struct luge_libcall_choice choice = choice_of(" malloc, ,f?ee,mall*,");

	assert_int_equal(choice.count, 2);
	assert_true(choice.is_chosen[LUGE_LIBCALL_malloc] && choice.is_chosen[LUGE_LIBCALL_free]);
	assert_int_equal(choice_of("*").count, LUGE_LIBCALL_COUNT);
}

TEST(off_takes_back_what_is_before_it)
{
	assert_int_equal(choice_of("OFF").count, 0);
	assert_int_equal(choice_of("Blocking,off").count, 0);
	assert_int_equal(choice_of("blocking,off,read").count, 1);
}

TEST(an_item_that_matches_nothing_gets_the_nearest_name)
{
	struct luge_libcall_choice choice;
	struct luge_problem problem;

	assert_int_equal(luge_libcall_choice_parse(&choice, "read,fsnc", &problem), -EINVAL);
	assert_contains(problem.text, "'fsnc' matches none");
	assert_contains(problem.text, "such as fsync");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_is_every_function_that_blocks),
		cmocka_unit_test(items_add_up_and_a_function_counts_once),
		cmocka_unit_test(off_takes_back_what_is_before_it),
		cmocka_unit_test(an_item_that_matches_nothing_gets_the_nearest_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
