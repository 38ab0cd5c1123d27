#include "options/output_path.h"

#include <errno.h>

#include "unit.h"

static const char variables[] = "RANKS=9\0RANK=3\0EMPTY=\0UP=..\0PATH=../a/%p";

static const struct luge_output_facts facts = {
	.folder = "/100%p",
	.program = "app%h",
	.host = "box",
	.pid = 42,
	.start_unix_seconds = 5000000000,
	.variables = {.data = (const uint8_t *)variables, .size = sizeof(variables)},
};

static const char *expand(const char *pattern)
{
	static char path[PATH_MAX];

	assert_int_equal(luge_output_expand(pattern, &facts, path), 0);
	return path;
}

static const char *number(const char *path, unsigned suffix)
{
	static char numbered[PATH_MAX];

	assert_int_equal(luge_output_number(path, suffix, numbered), 0);
	return numbered;
}

TEST(specifiers_are_expanded_once)
{
	assert_string_equal(expand("/%h/%e-%p-%t-%%p"), "/box/app%h-42-5000000000-%p");
}

TEST(a_variable_gives_a_part_of_one_name)
{
	struct luge_problem problem;

	assert_string_equal(expand("/%{RANK}-%{EMPTY}-%{RAN}-%%{RANK}"), "/3-unset-unset-%{RANK}");
	assert_string_equal(expand("/%{UP}/%{PATH}"), "/_./_._a_%p");
	assert_int_equal(luge_output_check("%{}", &problem), -EINVAL);
	assert_int_equal(luge_output_check("%{RANK", &problem), -EINVAL);
	assert_int_equal(luge_output_check("%{A/B}", &problem), -EINVAL);
}

TEST(a_relative_pattern_goes_in_the_folder)
{
	assert_string_equal(expand("out/%p.luge"), "/100%p/out/42.luge");
}

TEST(a_folder_gets_the_default_name)
{
	assert_string_equal(expand("/traces/"), "/traces/app%h.42.luge");
}

TEST(unknown_specifiers_are_refused)
{
	struct luge_problem problem;

	assert_int_equal(luge_output_check("%e%p%h%t%%", &problem), 0);
	assert_int_equal(luge_output_check("cut%", &problem), -EINVAL);
	assert_int_equal(luge_output_check("%n", &problem), -EINVAL);
	assert_contains(problem.text, "%e, %p, %h, %t");
}

TEST(the_number_goes_before_the_extension)
{
	assert_string_equal(number("a.luge", 1), "a.1.luge");
	assert_string_equal(number("a", 12), "a.12");
	assert_string_equal(number("a.luge/b.txt", 2), "a.luge/b.txt.2");
}

TEST(a_path_may_fill_path_max_but_not_pass_it)
{
	char pattern[PATH_MAX + 1] = "/";
	char path[PATH_MAX];

	memset(pattern + 1, 'x', PATH_MAX - 2);
	assert_string_equal(expand(pattern), pattern);
	assert_int_equal(luge_output_number(pattern, 1, path), -ENAMETOOLONG);
	pattern[PATH_MAX - 1] = 'x';
	assert_int_equal(luge_output_expand(pattern, &facts, path), -ENAMETOOLONG);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(specifiers_are_expanded_once),
		cmocka_unit_test(a_variable_gives_a_part_of_one_name),
		cmocka_unit_test(a_relative_pattern_goes_in_the_folder),
		cmocka_unit_test(a_folder_gets_the_default_name),
		cmocka_unit_test(unknown_specifiers_are_refused),
		cmocka_unit_test(the_number_goes_before_the_extension),
		cmocka_unit_test(a_path_may_fill_path_max_but_not_pass_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
