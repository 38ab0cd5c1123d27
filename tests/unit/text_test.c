#include "base/text.h"

#include <errno.h>

#include "unit.h"

#define NBSP "\xc2\xa0"

static void assert_trims(const char *text, const char *expected)
{
	struct luge_span span = luge_span_trim(luge_span_of(text));

	assert_that(span.length == strlen(expected) && !memcmp(span.text, expected, span.length),
		    "'%s' became '%.*s'", text, LUGE_SPAN_ARGS(span));
}

TEST(trimming_drops_only_the_outer_spaces)
{
	assert_trims("", "");
	assert_trims(" \t\r\n\v\f", "");
	assert_trims("\t a b \r\n", "a b");
	assert_trims(NBSP " " NBSP "x" NBSP "y " NBSP, "x" NBSP "y");
	/* A letter that ends in the same byte as a no-break space. */
	assert_trims("voil\xc3\xa0", "voil\xc3\xa0");
}

TEST(comparing_ignores_only_the_case_of_letters)
{
	assert_true(luge_span_is(luge_span_of("AuTo"), "aUto"));
	assert_true(luge_span_is((struct luge_span){"automatic", 4}, "auto"));
	assert_false(luge_span_is(luge_span_of("automatic"), "auto"));
	assert_false(luge_span_is((struct luge_span){"auto", 3}, "auto"));
	assert_false(luge_span_is(luge_span_of("["), "{"));
	assert_false(luge_span_is(luge_span_of("@"), "`"));
}

TEST(skipping_moves_only_past_a_whole_prefix)
{
	struct luge_span span = luge_span_of("FUN:main");

	assert_false(luge_span_skip(&span, "func"));
	assert_int_equal(span.length, 8);
	assert_true(luge_span_skip(&span, "fun:"));
	assert_string_equal(span.text, "main");
	assert_int_equal(span.length, 4);
}

TEST(the_base_name_follows_the_last_slash)
{
	assert_string_equal(luge_base_name("/usr/lib/libc.so"), "libc.so");
	assert_string_equal(luge_base_name("plain"), "plain");
	assert_string_equal(luge_base_name("folder/"), "");
}

TEST(the_distance_counts_edits)
{
	assert_int_equal(luge_span_distance(luge_span_of("Report"), "report"), 0);
	assert_int_equal(luge_span_distance(luge_span_of("reprt"), "report"), 1);
	assert_int_equal(luge_span_distance(luge_span_of("repport"), "report"), 1);
	assert_int_equal(luge_span_distance(luge_span_of("kitten"), "sitting"), 3);
	assert_int_equal(luge_span_distance(luge_span_of(""), "info"), 4);
	assert_int_equal(luge_span_distance(luge_span_of("info"), ""), 4);
}

TEST(a_problem_is_formatted_and_cut_to_fit)
{
	struct luge_problem problem;
	char huge[2 * sizeof(problem.text)] = "";

	assert_int_equal(luge_problem_set(&problem, "%s:%d", "file", 3), -EINVAL);
	assert_string_equal(problem.text, "file:3");
	memset(huge, 'x', sizeof(huge) - 1);
	luge_problem_set(&problem, "%s", huge);
	assert_int_equal(strlen(problem.text), sizeof(problem.text) - 1);
}

TEST(every_error_has_a_text)
{
	assert_string_equal(luge_error_text(-ENOENT), "No such file or directory");
	assert_string_equal(luge_error_text(-100000), "Unknown error");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trimming_drops_only_the_outer_spaces),
		cmocka_unit_test(comparing_ignores_only_the_case_of_letters),
		cmocka_unit_test(skipping_moves_only_past_a_whole_prefix),
		cmocka_unit_test(the_base_name_follows_the_last_slash),
		cmocka_unit_test(the_distance_counts_edits),
		cmocka_unit_test(a_problem_is_formatted_and_cut_to_fit),
		cmocka_unit_test(every_error_has_a_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
