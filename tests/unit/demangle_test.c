#include "options/demangle.h"

#include <stdio.h>

#include "checked_allocator.h"
#include "format/layout.h"
#include "unit.h"

static struct checked_allocator memory;

static void assert_demangles(const char *symbol, enum luge_demangling form, const char *expected)
{
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	luge_bytes_put_text(&out, "left from an earlier name");
	assert_true(luge_demangle(symbol, form, &out));
	assert_string_equal((const char *)out.data, expected);
	assert_int_equal(out.size, strlen(expected));
	luge_bytes_release(&out);
}

TEST(cxx_names_come_with_or_without_parameters)
{
	assert_demangles("_ZN2ns5parseEPKc", LUGE_DEMANGLE_NAME, "ns::parse");
	assert_demangles("_ZN2ns5parseEPKc", LUGE_DEMANGLE_SIGNATURE, "ns::parse(char const*)");
}

TEST(a_template_has_no_return_type)
{
	assert_demangles("_Z5twiceIiET_S0_", LUGE_DEMANGLE_NAME, "twice<int>");
	assert_demangles("_Z5twiceIiET_S0_", LUGE_DEMANGLE_SIGNATURE, "twice<int>(int)");
}

TEST(rust_names_lose_their_hash_in_both_schemes)
{
	assert_demangles("_ZN4core3fmt5write17h1a2b3c4d5e6f7089E", LUGE_DEMANGLE_NAME,
			 "core::fmt::write");
	assert_demangles("_RNvNtCs1234_7mycrate3foo3bar", LUGE_DEMANGLE_NAME, "mycrate::foo::bar");
}

TEST(rust_names_that_are_not_ascii_are_decoded_with_the_given_allocator)
{
	static const char symbol[] = "_RNvC7mycrateu8gdel_5qa";
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	assert_demangles(symbol, LUGE_DEMANGLE_NAME, "mycrate::gödel");
	assert_int_equal(memory.live_bytes, 0);
	/* These outgrow the demangler's first block. */
	assert_demangles("_RNvC1cu8_4caaaaaa", LUGE_DEMANGLE_NAME, "c::ääääää");
	assert_int_equal(memory.live_bytes, 0);

	assert_non_null(luge_bytes_extend(&out, 100));
	memory.allocations_left = 0;
	assert_false(luge_demangle(symbol, LUGE_DEMANGLE_NAME, &out));
	luge_bytes_release(&out);
}

TEST(other_symbols_are_not_demangled)
{
	static const char *const symbols[] = {"",   "_",  "main",         "i",     "_start",
					      "_Z", "_R", "_ZN2ns99cutE", "_Reset"};
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	for (size_t i = 0; i < LUGE_COUNT_OF(symbols); i++)
		assert_that(!luge_demangle(symbols[i], LUGE_DEMANGLE_SIGNATURE, &out),
			    "'%s' was demangled", symbols[i]);
	luge_bytes_release(&out);
}

TEST(running_out_of_memory_is_a_failure)
{
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	memory.allocations_left = 0;
	assert_false(luge_demangle("_ZN2ns5parseEPKc", LUGE_DEMANGLE_NAME, &out));
}

TEST(a_name_that_doubles_with_each_parameter_is_cut)
{
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};
	char symbol[512] = "_Z1f1pIiiE";

	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		sprintf(strchr(symbol, '\0'), "S_IS%c_S%c_E", *id, *id);
	assert_true(luge_demangle(symbol, LUGE_DEMANGLE_SIGNATURE, &out));
	assert_in_range(out.size, LUGE_NAME_MAX_BYTES / 2, LUGE_NAME_MAX_BYTES);
	assert_contains((const char *)out.data, "f(p<int, int>, p<p<int, int>, p<int, int> >, ");
	luge_bytes_release(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx_names_come_with_or_without_parameters),
		cmocka_unit_test(a_template_has_no_return_type),
		cmocka_unit_test(rust_names_lose_their_hash_in_both_schemes),
		cmocka_unit_test(
			rust_names_that_are_not_ascii_are_decoded_with_the_given_allocator),
		cmocka_unit_test(other_symbols_are_not_demangled),
		cmocka_unit_test(a_name_that_doubles_with_each_parameter_is_cut),
		cmocka_unit_test(running_out_of_memory_is_a_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
