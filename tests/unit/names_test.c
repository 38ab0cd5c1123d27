#include "names/names.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/libc_allocator.h"
#include "checked_allocator.h"
#include "format/layout.h"
#include "names/demangle.h"
#include "names/symbol.h"
#include "unit.h"

static struct checked_allocator memory;

static void assert_demangles(const char *symbol, enum luge_name_form form, const char *expected)
{
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};
	struct luge_span name;

	luge_bytes_put_text(&out, "left from an earlier name");
	name = luge_name_of(symbol, form, &out);
	assert_string_equal(name.text, expected);
	assert_int_equal(name.length, strlen(expected));
	luge_bytes_release(&out);
}

TEST(cxx_names_come_with_or_without_parameters)
{
	assert_demangles("_ZN2ns5parseEPKc", LUGE_NAME_SHORT, "ns::parse");
	assert_demangles("_ZN2ns5parseEPKc", LUGE_NAME_FULL, "ns::parse(char const*)");
}

TEST(a_template_has_no_return_type)
{
	assert_demangles("_Z5twiceIiET_S0_", LUGE_NAME_SHORT, "twice<int>");
	assert_demangles("_Z5twiceIiET_S0_", LUGE_NAME_FULL, "twice<int>(int)");
}

TEST(rust_names_lose_their_hash_in_both_schemes)
{
	assert_demangles("_ZN4core3fmt5write17h1a2b3c4d5e6f7089E", LUGE_NAME_SHORT,
			 "core::fmt::write");
	assert_demangles("_RNvNtCs1234_7mycrate3foo3bar", LUGE_NAME_SHORT, "mycrate::foo::bar");
}

TEST(rust_names_that_are_not_ascii_are_decoded_with_the_given_allocator)
{
	static const char symbol[] = "_RNvC7mycrateu8gdel_5qa";
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	assert_demangles(symbol, LUGE_NAME_SHORT, "mycrate::gödel");
	assert_int_equal(memory.live_bytes, 0);
	/* These outgrow the demangler's first block. */
	assert_demangles("_RNvC1cu8_4caaaaaa", LUGE_NAME_SHORT, "c::ääääää");
	assert_int_equal(memory.live_bytes, 0);

	assert_non_null(luge_bytes_extend(&out, 100));
	memory.allocations_left = 0;
	assert_false(luge_demangle(symbol, false, &out));
	luge_bytes_release(&out);
}

TEST(other_symbols_are_not_demangled)
{
	static const char *const symbols[] = {"",   "_",  "main",         "i",     "_start",
					      "_Z", "_R", "_ZN2ns99cutE", "_Reset"};
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	for (size_t i = 0; i < LUGE_COUNT_OF(symbols); i++)
		assert_that(!luge_demangle(symbols[i], true, &out), "'%s' was demangled",
			    symbols[i]);
	luge_bytes_release(&out);
}

TEST(running_out_of_memory_is_a_failure)
{
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	memory.allocations_left = 0;
	assert_false(luge_demangle("_ZN2ns5parseEPKc", false, &out));
}

TEST(a_name_that_doubles_with_each_parameter_is_cut)
{
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};
	char symbol[512] = "_Z1f1pIiiE";

	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		sprintf(strchr(symbol, '\0'), "S_IS%c_S%c_E", *id, *id);
	assert_true(luge_demangle(symbol, true, &out));
	assert_in_range(out.size, LUGE_NAME_MAX_BYTES / 2, LUGE_NAME_MAX_BYTES);
	assert_contains((const char *)out.data, "f(p<int, int>, p<p<int, int>, p<int, int> >, ");
	luge_bytes_release(&out);
}

TEST(newer_manglings_lose_their_return_types_and_constraints)
{
	static const char *const cases[][2] = {
		{"_ZN3app8constantITnDaLi3EEEii", "app::constant<3>(int)"},
		{"_ZN3app5twiceIiQsr3stdE8integralIT_EEES1_S1_", "app::twice<int>(T)"},
		{"_Z1fIiEPKcT_Qsr3stdE8integralIS2_E", "f<int>(int)"},
		{"_Z1fITnDaLi3EEPFvcEi", "f<3>(int)"},
		{"_ZNK1AltITnDaLi3EEEbi", "A::operator<<3>(int) const"},
		{"_ZN1AcvPKcITnDaLi3EEEv", "A::operator char const*<3>()"},
		{"_ZZ1fITnDaLi3EEviENKUlvE_clEv", "f<3>(int)::'lambda'()::operator()() const"},
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++)
		assert_demangles(cases[i][0], LUGE_NAME_FULL, cases[i][1]);
	assert_demangles("_ZNK1AltITnDaLi3EEEbi", LUGE_NAME_PLAIN, "A::operator<");
	assert_int_equal(memory.live_bytes, 0);
}

/* Each is one level of nesting: of a type, a template argument, an expression or a local name. */
TEST(a_symbol_can_nest_as_deeply_as_it_is_long)
{
	static const char *const levels[][3] = {
		{"_Z1f", "P", "i"},     {"_Z1f", "F", ""},    {"_Z1fI", "J", ""},
		{"_Z1f", "1aI", ""},    {"_Z1fIX", "ng", ""}, {"_Z", "Z", ""},
		{"_Z1f", "K", "i"},     {"_Z1f", "N1aI", ""}, {"_Z1fIX", "L_Z1fIX", ""},
		{"_Z", "Thn8_", "1fv"},
	};
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};
	char *symbol = malloc(LUGE_NAME_MAX_BYTES);

	for (size_t i = 0; i < LUGE_COUNT_OF(levels); i++) {
		char *end = stpcpy(symbol, levels[i][0]);

		while (end - symbol < LUGE_NAME_MAX_BYTES / 2)
			end = stpcpy(end, levels[i][1]);
		stpcpy(end, levels[i][2]);
		assert_that(luge_demangle(symbol, true, &out) == !!*levels[i][2], "%s",
			    levels[i][1]);
	}
	luge_bytes_release(&out);
	assert_int_equal(memory.live_bytes, 0);
	free(symbol);
}

TEST(a_newer_name_that_doubles_keeps_its_beginning)
{
	char symbol[512] = "_ZN2ns1fITnDaLi3EEEv1pIiiE";
	struct luge_bytes out = {.allocator = checked_allocator_init(&memory)};

	for (const char *id = "23456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		sprintf(strchr(symbol, '\0'), "S1_IS%c_S%c_E", *id, *id);
	assert_in_range(luge_name_of(symbol, LUGE_NAME_FULL, &out).length, LUGE_NAME_MAX_BYTES / 2,
			LUGE_NAME_MAX_BYTES);
	assert_string_equal(luge_name_of(symbol, LUGE_NAME_PLAIN, &out).text, "ns::f");
	luge_bytes_release(&out);
}

TEST(a_plain_name_has_no_arguments_and_no_tags)
{
	static const char *const cases[][2] = {
		{"_ZN2ns3BoxIiE3getB5cxx11IcEEvT_", "ns::Box::get"},
		{"_ZN1AlsIiEEvT_", "A::operator<<"},
		{"_ZN1AltIiEEvT_", "A::operator<"},
		{"_ZN12_GLOBAL__N_11fIiEEvv", "(anonymous namespace)::f"},
		{"_ZN42_$LT$app..T$u20$as$u20$core..fmt..Show$GT$3fmt17h0123456789abcdefE",
		 "app::T::fmt"},
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(cases); i++)
		assert_demangles(cases[i][0], LUGE_NAME_PLAIN, cases[i][1]);
}

static bool is_same_function(const char *a, const char *b)
{
	struct luge_bytes buffers[2] = {{.allocator = &luge_libc_allocator},
					{.allocator = &luge_libc_allocator}};
	bool is_same = luge_span_equals(luge_name_of(a, LUGE_NAME_IDENTITY, &buffers[0]),
					luge_name_of(b, LUGE_NAME_IDENTITY, &buffers[1]));

	luge_bytes_release(&buffers[0]);
	luge_bytes_release(&buffers[1]);
	return is_same;
}

TEST(suffixes_and_hashes_are_no_part_of_an_identity)
{
	assert_true(is_same_function("f", "f.constprop.0.isra.1.cold"));
	assert_true(is_same_function("_ZL1fv.llvm.1", "_ZL1fv.__uniq.22.part.0"));
	assert_true(is_same_function("_ZN1a1f17h0123456789abcdefE",
				     "_ZN1a1f17hfedcba9876543210E.llvm.7"));
	assert_true(is_same_function("_RNvCs1_1a1f", "_RNvCs22_1a1f"));
	assert_false(is_same_function("f", "f.resume") ||
		     is_same_function("_ZN1AD0Ev", "_ZN1AD1Ev"));
	assert_false(is_same_function("main.omp_outlined", "main.omp_outlined.1"));
	assert_int_equal(luge_symbol_split("f.part.0.isra.0").clone, LUGE_CLONE_PART);
	assert_true(luge_symbol_split("f.llvm.1").uniquifier !=
		    luge_symbol_split("f.llvm.2").uniquifier);
	assert_demangles(".cold", LUGE_NAME_FULL, ".cold");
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
		cmocka_unit_test(newer_manglings_lose_their_return_types_and_constraints),
		cmocka_unit_test(a_symbol_can_nest_as_deeply_as_it_is_long),
		cmocka_unit_test(a_newer_name_that_doubles_keeps_its_beginning),
		cmocka_unit_test(a_plain_name_has_no_arguments_and_no_tags),
		cmocka_unit_test(suffixes_and_hashes_are_no_part_of_an_identity),
		cmocka_unit_test(a_name_that_doubles_with_each_parameter_is_cut),
		cmocka_unit_test(running_out_of_memory_is_a_failure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
