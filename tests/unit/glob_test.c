#include "options/glob.h"

#include <fnmatch.h>

#include "unit.h"

static bool matches(const char *pattern, const char *text)
{
	return luge_glob_matches(luge_span_of(pattern), luge_span_of(text));
}

/* Counts through all the texts over an alphabet, the shortest first. */
static void spell(unsigned number, const char *alphabet, char *text)
{
	unsigned base = (unsigned)strlen(alphabet);

	for (; number; number = (number - 1) / base)
		*text++ = alphabet[(number - 1) % base];
	*text = '\0';
}

TEST(wildcards_agree_with_fnmatch_on_all_short_texts)
{
	char pattern[16], text[16];

	for (unsigned p = 0; spell(p, "ab*?", pattern), strlen(pattern) <= 5; p++) {
		for (unsigned t = 0; spell(t, "ab", text), strlen(text) <= 6; t++)
			assert_that(matches(pattern, text) == !fnmatch(pattern, text, 0),
				    "'%s' against '%s'", pattern, text);
	}
}

TEST(classes_agree_with_fnmatch_on_every_character)
{
	static const char *const classes[] = {"[abc]",     "[b-y]", "[!b-y]", "[^b-y]",
					      "[0-9A-F_]", "[a-]",  "[-a]",   "[*?]"};

	for (size_t i = 0; i < LUGE_COUNT_OF(classes); i++) {
		for (char text[] = " "; text[0] <= '~'; text[0]++)
			assert_that(matches(classes[i], text) == !fnmatch(classes[i], text, 0),
				    "'%s' against '%s'", classes[i], text);
	}
}

TEST(a_backslash_escapes)
{
	assert_true(matches("operator\\*", "operator*"));
	assert_false(matches("operator\\*", "operator+"));
	assert_true(matches("\\[a]", "[a]"));
	assert_true(matches("a\\", "a\\"));
}

TEST(a_bracket_that_opens_no_class_is_literal)
{
	assert_true(matches("*::operator[]", "vector::operator[]"));
	assert_true(matches("a[b", "a[b"));
	assert_false(matches("a[b", "ab"));
}

TEST(case_matters_and_slashes_do_not)
{
	assert_false(matches("main", "Main"));
	assert_true(matches("*.so", "/usr/lib/.hidden.so"));
}

TEST(spans_end_at_their_length)
{
	assert_true(luge_glob_matches((struct luge_span){"abX", 2}, (struct luge_span){"abY", 2}));
	assert_false(luge_glob_matches((struct luge_span){"[a]", 2}, luge_span_of("a")));
}

/* With exponential backtracking this would run into the time limit. */
TEST(many_stars_stay_fast)
{
	char text[4096] = "";

	memset(text, 'a', sizeof(text) - 1);
	assert_false(matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", text));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(wildcards_agree_with_fnmatch_on_all_short_texts),
		cmocka_unit_test(classes_agree_with_fnmatch_on_every_character),
		cmocka_unit_test(a_backslash_escapes),
		cmocka_unit_test(a_bracket_that_opens_no_class_is_literal),
		cmocka_unit_test(case_matters_and_slashes_do_not),
		cmocka_unit_test(spans_end_at_their_length),
		cmocka_unit_test(many_stars_stay_fast),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
