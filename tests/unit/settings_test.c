#include "options/settings.h"

#include <ctype.h>
#include <errno.h>

#include "options/units.h"
#include "unit.h"

static struct luge_settings settings;
static struct luge_problem problem;

static int apply_to_defaults(const char *entry)
{
	luge_settings_init(&settings);
	return luge_settings_apply(&settings, entry, &problem);
}

static const struct luge_option *option_of(const char *flag)
{
	const struct luge_option *option = luge_options;

	while (option->variable && strcmp(option->flag, flag))
		option++;
	assert_non_null(option->variable);
	return option;
}

TEST(the_defaults_are_those_in_the_help)
{
	uint64_t max_size_bytes;

	luge_settings_init(&settings);
	assert_string_equal(settings.output, "%e.%p.luge");
	assert_int_equal(settings.drain, LUGE_DRAIN_AUTO);
	assert_int_equal(settings.clock, LUGE_CHOOSE_AUTO);
	assert_int_equal(settings.log, LUGE_LOG_WARN);
	assert_int_equal(
		luge_parse_size(luge_span_of(option_of("max-size")->default_text), &max_size_bytes),
		0);
	assert_int_equal(settings.max_size_bytes, max_size_bytes);
}

TEST(each_flag_is_spelled_like_its_variable)
{
	for (const struct luge_option *option = luge_options; option->variable; option++) {
		char variable[64] = LUGE_VARIABLE_PREFIX;
		char *out = variable + strlen(variable);

		for (const char *c = option->flag; *c; c++)
			*out++ = (char)(*c == '-' ? '_' : toupper(*c));
		assert_string_equal(variable, option->variable);
	}
}

TEST(keywords_give_their_enum_in_any_case)
{
	static const struct {
		const char *entry;
		const unsigned *field;
		unsigned expected;
	} cases[] = {
		{"LUGE_DRAIN=inline", &settings.drain, LUGE_DRAIN_INLINE},
		{"LUGE_DRAIN= Thread ", &settings.drain, LUGE_DRAIN_THREAD},
		{"LUGE_CLOCK=CYCLES", &settings.clock, LUGE_CHOOSE_CYCLES},
		{"LUGE_CLOCK=monotonic\r", &settings.clock, LUGE_CHOOSE_MONOTONIC},
		{"LUGE_LOG=quiet", &settings.log, LUGE_LOG_QUIET},
		{"LUGE_LOG=warn", &settings.log, LUGE_LOG_WARN},
		{"LUGE_LOG=info", &settings.log, LUGE_LOG_INFO},
		{"LUGE_LOG=debug", &settings.log, LUGE_LOG_DEBUG},
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++)
		assert_that(!apply_to_defaults(cases[i].entry) &&
				    *cases[i].field == cases[i].expected,
			    "%s gave %u", cases[i].entry, *cases[i].field);
}

TEST(a_bad_keyword_is_named_with_the_good_ones)
{
	assert_int_equal(apply_to_defaults("LUGE_LOG=deb"), -EINVAL);
	assert_contains(problem.text, "LUGE_LOG cannot be 'deb'");
	assert_contains(problem.text, "quiet|warn|info|debug");
	assert_int_equal(settings.log, LUGE_LOG_WARN);
}

TEST(a_problem_shows_the_name_that_was_typed)
{
	assert_int_equal(
		luge_settings_set(&settings, option_of("clock"), "--clock", "sundial", &problem),
		-EINVAL);
	assert_contains(problem.text, "--clock cannot be 'sundial'");
}

TEST(sizes_keep_to_their_range)
{
	assert_int_equal(apply_to_defaults("LUGE_BUFFER=4k"), 0);
	assert_int_equal(settings.buffer_bytes, 4 * LUGE_KIB);
	assert_int_equal(apply_to_defaults("LUGE_BUFFER=1G"), 0);
	assert_int_equal(settings.buffer_bytes, LUGE_GIB);
	assert_int_equal(apply_to_defaults("LUGE_BUFFER=4095"), -EINVAL);
	assert_int_equal(apply_to_defaults("LUGE_BUFFER=1073741825"), -EINVAL);
	assert_contains(problem.text, "from 4K to 1G");
}

TEST(texts_are_kept_whole)
{
	assert_int_equal(apply_to_defaults("LUGE_ONLY=operator==, Parse"), 0);
	assert_string_equal(settings.only, "operator==, Parse");
	assert_int_equal(apply_to_defaults("LUGE_OUTPUT=out/%p"), 0);
	assert_string_equal(settings.output, "out/%p");
	assert_int_equal(apply_to_defaults("LUGE_OUTPUT=%z"), -EINVAL);
}

TEST(an_empty_value_means_unset)
{
	assert_int_equal(apply_to_defaults("LUGE_LOG="), 0);
	assert_int_equal(settings.log, LUGE_LOG_WARN);
	assert_int_equal(apply_to_defaults("LUGE_ONLY= \t"), 0);
	assert_null(settings.only);
}

TEST(an_unknown_name_gets_the_nearest)
{
	assert_int_equal(apply_to_defaults("LUGE_BUFER=1M"), -ENOENT);
	assert_contains(problem.text, "did you mean LUGE_BUFFER?");
	assert_int_equal(apply_to_defaults("LUGE_FILTER=a"), -ENOENT);
	assert_int_equal(apply_to_defaults("LUGE_CLOCKS=auto"), -ENOENT);
	assert_contains(problem.text, "did you mean LUGE_CLOCK?");
}

TEST(other_entries_are_ignored)
{
	assert_int_equal(apply_to_defaults("PATH=/bin"), 0);
	assert_int_equal(apply_to_defaults("MY_LUGE_LOG=loud"), 0);
	assert_int_equal(apply_to_defaults("LUGE_LOG"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_defaults_are_those_in_the_help),
		cmocka_unit_test(each_flag_is_spelled_like_its_variable),
		cmocka_unit_test(keywords_give_their_enum_in_any_case),
		cmocka_unit_test(a_bad_keyword_is_named_with_the_good_ones),
		cmocka_unit_test(a_problem_shows_the_name_that_was_typed),
		cmocka_unit_test(sizes_keep_to_their_range),
		cmocka_unit_test(texts_are_kept_whole),
		cmocka_unit_test(an_empty_value_means_unset),
		cmocka_unit_test(an_unknown_name_gets_the_nearest),
		cmocka_unit_test(other_entries_are_ignored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
