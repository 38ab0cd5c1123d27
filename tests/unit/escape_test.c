#include "lib/util/escape.h"

#include <locale.h>
#include <stdlib.h>

#include "lib/render/terminal.h"
#include "lib/util/composer.h"
#include "random.h"
#include "unit.h"

enum {
	NAMES = 3000,
	NAME_BYTES = 400,
};

static char *written(void (*put)(FILE *, const char *), const char *text)
{
	char *result = NULL;
	size_t length;
	FILE *out = open_memstream(&result, &length);

	assert_non_null(out);
	put(out, text);
	assert_int_equal(fclose(out), 0);
	return result;
}

static void assert_freed_equal(char *got, const char *expected)
{
	assert_string_equal(got, expected);
	free(got);
}

static void random_name(uint64_t seed, char name[NAME_BYTES])
{
	static const char *const pieces[] = {"<",        ">",        "(",      ")",
					     "operator", "name",     "::",     "/",
					     "!",        "\"",       "\\",     ",",
					     "=",        "\033",     "\n",     "\xc2\x9b",
					     "\xff",     "\xe2\x80", "\xae",   "\xed\xa0\x80",
					     "\u00e9",   "\u0301",   "\u6f22", "\U0001f600"};

	*name = '\0';
	for (uint64_t left = random_below(&seed, NAME_BYTES / sizeof("operator")); left; left--)
		name = stpcpy(name, pieces[random_below(&seed, LUGE_COUNT_OF(pieces))]);
}

/* The C library is the judge of UTF-8. */
static void assert_harmless(const char *text)
{
	wchar_t wide[8 * NAME_BYTES];
	size_t count = mbstowcs(wide, text, LUGE_COUNT_OF(wide));

	assert_that(count < LUGE_COUNT_OF(wide), "'%s' is not UTF-8", text);
	for (size_t i = 0; i < count && count < LUGE_COUNT_OF(wide); i++)
		assert_true(wide[i] >= ' ' && (wide[i] < 0x7f || wide[i] > 0x9f) &&
			    wide[i] != 0x202e);
}

TEST(each_format_escapes_what_would_act_in_it)
{
	assert_freed_equal(luge_visible("a\033[2J\xc0\x80\u00e9"), "a\\x1b[2J\\xc0\\x80\u00e9");
	assert_freed_equal(written(luge_put_json, "\"\\\n\xff a/b </s <!"),
			   "\"\\\"\\\\\\u000a\\ufffd a/b <\\u002fs <\\u0021\"");
	assert_freed_equal(written(luge_put_csv, "plain"), "plain");
	assert_freed_equal(written(luge_put_csv, "a,\"b\""), "\"a,\"\"b\"\"\"");
	assert_freed_equal(written(luge_put_csv, " =1+1"), "\"' =1+1\"");
}

TEST(any_name_is_written_as_harmless_text)
{
	void (*const writers[])(FILE *, const char *) = {luge_put_visible, luge_put_json,
							 luge_put_csv};
	char name[NAME_BYTES];

	for (uint64_t seed = 0; seed < NAMES; seed++) {
		random_name(seed, name);
		for (size_t i = 0; i < LUGE_COUNT_OF(writers); i++) {
			char *text = written(writers[i], name);

			assert_harmless(text);
			assert_true(strlen(text) >= strlen(name));
			assert_false(writers[i] == luge_put_json &&
				     (strstr(text, "</") || strstr(text, "<!")));
			free(text);
		}
	}
}

TEST(a_name_loses_its_innermost_arguments_first)
{
	const char *name = "store<vector<pair<first, second>>>::operator<<(stream&)";

	assert_freed_equal(luge_fit_name(name, 80), name);
	assert_freed_equal(luge_fit_name(name, 50),
			   "store<vector<pair<...>>>::operator<<(stream&)");
	assert_freed_equal(luge_fit_name(name, 30), "store<...>::operator<<(...)");
	assert_freed_equal(
		luge_fit_name("outer::inner::Table<int>::find_entry(int) const [a.cc:3]", 42),
		"...Table<int>::find_entry(int)... [a.cc:3]");
	assert_freed_equal(luge_fit_name("abcdefghijklmnopqrstuvwxyz", 1), "abcde...opqrstuvwxyz");
}

TEST(any_name_fits_and_is_shortened_only_if_it_must_be)
{
	char name[NAME_BYTES];

	for (uint64_t seed = 0; seed < NAMES; seed++) {
		size_t columns = 20 + seed % 60;
		char *visible, *fitted;

		random_name(seed, name);
		visible = luge_visible(name);
		fitted = luge_fit_name(name, columns);
		assert_harmless(fitted);
		assert_in_range(luge_text_columns(fitted), 0, columns);
		if (luge_text_columns(visible) <= columns)
			assert_string_equal(fitted, visible);
		else
			assert_contains(fitted, "...");
		free(visible);
		free(fitted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_format_escapes_what_would_act_in_it),
		cmocka_unit_test(any_name_is_written_as_harmless_text),
		cmocka_unit_test(a_name_loses_its_innermost_arguments_first),
		cmocka_unit_test(any_name_fits_and_is_shortened_only_if_it_must_be),
	};

	return setlocale(LC_CTYPE, "C.UTF-8") ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
}
