#include "options/xray_options.h"

#include <errno.h>
#include <stdio.h>

#include "base/libc_allocator.h"
#include "options/settings.h"
#include "unit.h"

#define GENERAL "XRAY_OPTIONS="
#define BASIC "XRAY_BASIC_OPTIONS="
#define FDR "XRAY_FDR_OPTIONS="

static struct luge_problem problem;
static char result[1024];

/* Entries have ';' between them, and so has the result. Each of that must be a valid setting. */
static int translate(const char *entries)
{
	struct luge_bytes out = {.allocator = &luge_libc_allocator};
	size_t size = strlen(entries) + 1, length = 0;
	struct luge_settings settings;
	uint8_t split[1024];
	int error;

	for (size_t i = 0; i < size; i++)
		split[i] = entries[i] == ';' ? '\0' : (uint8_t)entries[i];
	error = luge_xray_options_translate((struct luge_input){.data = split, .size = size}, &out,
					    &problem);
	luge_settings_init(&settings);
	result[0] = '\0';
	for (struct luge_input input = {.data = out.data, .size = out.size};
	     !error && input.size;) {
		const char *entry = luge_input_text(&input);

		assert_that(!luge_settings_apply(&settings, entry, &problem), "%s", problem.text);
		length += (size_t)snprintf(result + length, sizeof(result) - length, "%s%s",
					   length ? ";" : "", entry);
	}
	luge_bytes_release(&out);
	return error;
}

static void expect(const char *entries, const char *settings)
{
	assert_that(!translate(entries), "'%s' is refused: %s", entries, problem.text);
	assert_that(!strcmp(result, settings), "'%s' gives '%s', not '%s'", entries, result,
		    settings);
}

static void expect_refusal(const char *entries, const char *message)
{
	assert_that(translate(entries) == -EINVAL, "'%s' is accepted", entries);
	assert_contains(problem.text, message);
}

TEST(only_whole_variable_names_are_xrays)
{
	assert_true(luge_xray_options_own(GENERAL));
	assert_true(luge_xray_options_own(BASIC "a=1"));
	assert_true(luge_xray_options_own(FDR "a=1"));
	assert_false(luge_xray_options_own("XRAY_OPTIONS"));
	assert_false(luge_xray_options_own("XRAY_OPTIONS_2=a=1"));
	assert_false(luge_xray_options_own("MY_XRAY_OPTIONS=a=1"));
}

TEST(what_is_unset_or_unknown_keeps_luges_default)
{
	expect("", "");
	expect(GENERAL " ,: ;" BASIC, "");
	expect(GENERAL "xray_mode= verbosity=0 patch=false patch_premain_2=false help=1", "");
	expect(BASIC "max_stack_depth=0 patch_premain=false", "");
}

TEST(the_general_options)
{
	expect(GENERAL "xray_mode=xray-basic", "LUGE_MODE=trace");
	expect(GENERAL "xray_mode=xray-fdr", "LUGE_MODE=ring");
	expect(GENERAL "xray_mode=xray-profiling", "LUGE_MODE=profile");
	expect(GENERAL "patch_premain=yes", "LUGE_START=on");
	expect(GENERAL "patch_premain=0", "LUGE_START=off");
	expect(GENERAL "verbosity=1", "LUGE_LOG=info");
	expect(GENERAL "verbosity=3", "LUGE_LOG=debug");
}

TEST(the_base_of_the_file_name_is_taken_literally)
{
	expect(GENERAL "xray_logfile_base=logs/run-", "LUGE_OUTPUT=logs/run-%e.%p.luge");
	expect(GENERAL "xray_logfile_base=100%p", "LUGE_OUTPUT=100%%p%e.%p.luge");
	expect(GENERAL "xray_logfile_base='unix:a'", "LUGE_OUTPUT=./unix:a%e.%p.luge");
	expect(GENERAL "xray_logfile_base=", "LUGE_OUTPUT=%e.%p.luge");
}

TEST(each_separator_separates)
{
	for (const char *separator = " \t\r\n,:"; *separator; separator++) {
		char entry[128];

		snprintf(entry, sizeof(entry), GENERAL "%cpatch_premain=1%c%cverbosity=1%c",
			 *separator, *separator, *separator, *separator);
		expect(entry, "LUGE_START=on;LUGE_LOG=info");
	}
}

TEST(quotes_hide_separators_and_options)
{
	expect(GENERAL "xray_logfile_base='a b,c:\"'", "LUGE_OUTPUT=a b,c:\"%e.%p.luge");
	expect(GENERAL "other=\"x verbosity=2\" xray_mode=\"xray-fdr\"", "LUGE_MODE=ring");
}

TEST(the_last_setting_wins)
{
	expect(GENERAL "patch_premain=true patch_premain=false", "LUGE_START=off");
	expect(GENERAL "xray_mode=xray-fdr xray_mode=", "");
}

TEST(luges_variables_win_unless_they_are_empty)
{
	expect(GENERAL
	       "patch_premain=0 verbosity=1 xray_logfile_base=a;LUGE_START=on;LUGE_OUTPUT=b",
	       "LUGE_LOG=info");
	expect("LUGE_START= ;" GENERAL "patch_premain=0", "LUGE_START=off");
	expect("LUGE_BUFFER=1M;LUGE_MIN_TIME=0;" BASIC
	       "thread_buffer_size=1 func_duration_threshold_us=1",
	       "");
}

TEST(only_the_options_of_the_mode_in_force_count)
{
#define BOTH ";" BASIC "func_duration_threshold_us=1;" FDR "func_duration_threshold_us=2"
	expect(BOTH, "LUGE_MIN_TIME=1us");
	expect(GENERAL "xray_mode=xray-fdr" BOTH, "LUGE_MODE=ring;LUGE_MIN_TIME=2us");
	expect(GENERAL "xray_mode=xray-basic;LUGE_MODE=ring" BOTH, "LUGE_MIN_TIME=2us");
	expect(GENERAL "xray_mode=xray-profiling" BOTH, "LUGE_MODE=profile");
	expect("LUGE_MODE=count" BOTH, "");
}

TEST(sizes_are_scaled_and_kept_within_luges_limits)
{
	expect(BASIC "thread_buffer_size=1024 max_stack_depth=9",
	       "LUGE_MAX_DEPTH=9;LUGE_BUFFER=16384");
	expect(BASIC "thread_buffer_size=0 func_duration_threshold_us=0",
	       "LUGE_MIN_TIME=0us;LUGE_BUFFER=4096");
	expect(BASIC "max_stack_depth=4294967295 func_duration_threshold_us=4294967295",
	       "LUGE_MIN_TIME=4294967295us;LUGE_MAX_DEPTH=16777216");
	expect("LUGE_MODE=ring;" FDR "buffer_size=1000", "LUGE_BUFFER=100000");
	expect("LUGE_MODE=ring;" FDR "buffer_max=2", "LUGE_BUFFER=32768");
	expect("LUGE_MODE=ring;" FDR "buffer_size=4294967295 buffer_max=4294967295",
	       "LUGE_BUFFER=1073741824");
}

TEST(deprecated_names_count_where_the_new_ones_are_unset)
{
	expect(GENERAL "xray_naive_log=true", "");
	expect(GENERAL "xray_fdr_log=false", "");
	expect(GENERAL "xray_fdr_log=true xray_fdr_log_func_duration_threshold_us=3",
	       "LUGE_MODE=ring;LUGE_MIN_TIME=3us");
	expect(GENERAL "xray_fdr_log=true xray_mode=xray-basic", "LUGE_MODE=trace");
	expect(GENERAL
	       "xray_naive_log_func_duration_threshold_us=3 xray_naive_log_max_stack_depth=4 "
	       "xray_naive_log_thread_buffer_size=512;" BASIC "max_stack_depth=5",
	       "LUGE_MIN_TIME=3us;LUGE_MAX_DEPTH=5;LUGE_BUFFER=8192");
}

TEST(a_bad_value_is_refused_by_name)
{
	expect_refusal(GENERAL "xray_mode=fdr", "xray_mode in XRAY_OPTIONS cannot be 'fdr'");
	expect_refusal(GENERAL "patch_premain=maybe", "use true or false");
	expect_refusal(GENERAL "xray_fdr_log=maybe", "xray_fdr_log in XRAY_OPTIONS");
	expect_refusal(GENERAL "verbosity=", "use a whole number");
	expect_refusal(BASIC "max_stack_depth=-1", "max_stack_depth in XRAY_BASIC_OPTIONS");
	expect_refusal(BASIC "thread_buffer_size=4294967296", "up to 4294967295");
	expect_refusal(GENERAL "xray_mode=a verbosity=b", "'a'");
}

TEST(bad_syntax_is_refused_wherever_it_is)
{
	expect_refusal(GENERAL "patch_premain", "XRAY_OPTIONS cannot have 'patch_premain' without");
	expect_refusal(GENERAL "other verbosity=1", "'other'");
	expect_refusal(BASIC "a=1 b='open", "close any quotes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_whole_variable_names_are_xrays),
		cmocka_unit_test(what_is_unset_or_unknown_keeps_luges_default),
		cmocka_unit_test(the_general_options),
		cmocka_unit_test(the_base_of_the_file_name_is_taken_literally),
		cmocka_unit_test(each_separator_separates),
		cmocka_unit_test(quotes_hide_separators_and_options),
		cmocka_unit_test(the_last_setting_wins),
		cmocka_unit_test(luges_variables_win_unless_they_are_empty),
		cmocka_unit_test(only_the_options_of_the_mode_in_force_count),
		cmocka_unit_test(sizes_are_scaled_and_kept_within_luges_limits),
		cmocka_unit_test(deprecated_names_count_where_the_new_ones_are_unset),
		cmocka_unit_test(a_bad_value_is_refused_by_name),
		cmocka_unit_test(bad_syntax_is_refused_wherever_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
