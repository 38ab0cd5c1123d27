#include "options/units.h"

#include <errno.h>
#include <inttypes.h>

#include "unit.h"

typedef int parser(struct luge_span text, uint64_t *result);

static void assert_parses(parser *parse, const char *text, uint64_t expected)
{
	uint64_t result = ~expected;
	int error = parse(luge_span_of(text), &result);

	assert_that(!error && result == expected, "'%s' gave %" PRIu64 ", with error %d", text,
		    result, error);
}

static void assert_refuses(parser *parse, const char *text)
{
	uint64_t result;

	assert_that(parse(luge_span_of(text), &result) == -EINVAL, "'%s' was accepted", text);
}

TEST(sizes_are_powers_of_1024_in_any_spelling)
{
	assert_parses(luge_parse_size, "4096", 4096);
	assert_parses(luge_parse_size, "12B", 12);
	assert_parses(luge_parse_size, "64k", 65536);
	assert_parses(luge_parse_size, "64KB", 65536);
	assert_parses(luge_parse_size, " 1.5 MiB\t", 1572864);
	assert_parses(luge_parse_size, ".5g", 536870912);
	assert_parses(luge_parse_size, "2T", UINT64_C(2199023255552));
}

TEST(durations_take_every_unit)
{
	assert_parses(luge_parse_duration, "7ns", 7);
	assert_parses(luge_parse_duration, "5US", 5000);
	assert_parses(luge_parse_duration, "5 \xc2\xb5s", 5000);
	assert_parses(luge_parse_duration, "5\xce\xbcs", 5000);
	assert_parses(luge_parse_duration, "1.5 ms", 1500000);
	assert_parses(luge_parse_duration, "0.7s", 700000000);
	assert_parses(luge_parse_duration, "2min", UINT64_C(120000000000));
	assert_parses(luge_parse_duration, "1h", UINT64_C(3600000000000));
}

TEST(only_a_zero_duration_may_lack_a_unit)
{
	assert_parses(luge_parse_duration, "0", 0);
	assert_refuses(luge_parse_duration, "5");
	assert_refuses(luge_parse_duration, "0.5");
	assert_refuses(luge_parse_duration, "0 parsecs");
}

TEST(counts_are_whole_and_bare)
{
	assert_parses(luge_parse_count, " 042 ", 42);
	assert_refuses(luge_parse_count, "1.5");
	assert_refuses(luge_parse_count, "1k");
}

TEST(malformed_numbers_are_refused)
{
	static const char *const texts[] = {"",    " ",     ".",   "k",    "-1",  "-1s",
					    "1,5", "1.2.3", "1 2", "0x10", "1e3", "1kk"};

	for (size_t i = 0; i < LUGE_COUNT_OF(texts); i++) {
		assert_refuses(luge_parse_size, texts[i]);
		assert_refuses(luge_parse_duration, texts[i]);
		assert_refuses(luge_parse_count, texts[i]);
	}
}

TEST(overflow_is_refused_at_the_boundary)
{
	assert_parses(luge_parse_count, "18446744073709551615", UINT64_MAX);
	assert_refuses(luge_parse_count, "18446744073709551616");
	assert_refuses(luge_parse_count, "100000000000000000000");
	assert_parses(luge_parse_size, "16777215T", UINT64_C(16777215) << 40);
	assert_refuses(luge_parse_size, "16777216T");
	assert_parses(luge_parse_duration, "18446744073.7s", UINT64_C(18446744073700000000));
	assert_refuses(luge_parse_duration, "18446744073.8s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_powers_of_1024_in_any_spelling),
		cmocka_unit_test(durations_take_every_unit),
		cmocka_unit_test(only_a_zero_duration_may_lack_a_unit),
		cmocka_unit_test(counts_are_whole_and_bare),
		cmocka_unit_test(malformed_numbers_are_refused),
		cmocka_unit_test(overflow_is_refused_at_the_boundary),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
