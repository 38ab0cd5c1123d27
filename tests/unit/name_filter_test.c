#include "options/name_filter.h"

#include <errno.h>
#include <stdio.h>

#include "checked_allocator.h"
#include "unit.h"

static struct checked_allocator memory;
static struct luge_name_filter filter;

/* Replaces the filter, and checks that the last one leaked nothing. */
static void use(const char *only, const char *skipped)
{
	luge_name_filter_release(&filter);
	assert_int_equal(memory.live_bytes, 0);
	luge_name_filter_init(&filter, checked_allocator_init(&memory));
	assert_int_equal(luge_name_filter_add_list(&filter, LUGE_FILTER_ONLY, only), 0);
	assert_int_equal(luge_name_filter_add_list(&filter, LUGE_FILTER_SKIP, skipped), 0);
}

static bool selects(const char *symbol)
{
	return luge_name_filter_selects(
		&filter, &(struct luge_candidate){.symbol = symbol,
						  .module_path = "/opt/lib/libfoo.so",
						  .address = 0x1140});
}

static void assert_splits(const char *list, const char *first, const char *second)
{
	use(list, NULL);
	assert_int_equal(filter.count, 2);
	assert_string_equal(filter.patterns[0].text, first);
	assert_string_equal(filter.patterns[1].text, second);
}

TEST(no_patterns_select_everything)
{
	use(NULL, NULL);
	assert_true(selects("main"));
	use(" , ,", "");
	assert_true(selects("main"));
}

TEST(only_narrows_and_skip_wins)
{
	use(NULL, "log_*");
	assert_true(selects("main"));
	assert_false(selects("log_line"));
	use("parse_*", "*_slow");
	assert_true(selects("parse_fast"));
	assert_false(selects("parse_slow"));
	assert_false(selects("main"));
}

TEST(a_module_matches_by_name_or_path)
{
	use("a@libfoo.so, b @ /opt/*, c@libbar.so", NULL);
	assert_true(selects("a"));
	assert_true(selects("b"));
	assert_false(selects("c"));
	use("@libfoo*", NULL);
	assert_true(selects("anything"));
	assert_false(luge_name_filter_selects(
		&filter, &(struct luge_candidate){"anything", .module_path = "/bin/app"}));
}

TEST(a_name_matches_in_each_spelling)
{
	static const char *const patterns[] = {"_ZN2ns5parse*", "ns::parse", "ns::parse(char*)"};

	for (size_t i = 0; i < LUGE_COUNT_OF(patterns); i++) {
		use(patterns[i], NULL);
		assert_that(selects("_ZN2ns5parseEPKc") && !selects("_ZN2ns5printEPKc"), "%s",
			    patterns[i]);
	}
}

TEST(a_pasted_name_with_brackets_matches)
{
	use("name[abi:cxx11]", NULL);
	assert_true(selects("_Z4nameB5cxx11v"));
}

TEST(lists_split_at_commas_outside_brackets)
{
	assert_splits(" a ,, b,", "a", "b");
	assert_splits("map<int, pair<a, b>>::*,f(int, int)", "map<int, pair<a, b>>::*",
		      "f(int, int)");
	assert_splits("operator<,main", "operator<", "main");
	assert_splits("operator>,main", "operator>", "main");
	assert_splits("operator\\,,main", "operator\\,", "main");
}

TEST(every_pattern_that_matches_is_marked)
{
	use("ma*,main,typo", "m*");
	assert_false(selects("main"));
	assert_true(filter.patterns[0].matched);
	assert_true(filter.patterns[1].matched);
	assert_false(filter.patterns[2].matched);
	assert_true(filter.patterns[3].matched);
}

TEST(running_out_of_memory_is_reported_and_leaks_nothing)
{
	for (size_t allowed = 0; allowed < 3; allowed++) {
		use(NULL, NULL);
		memory.allocations_left = allowed;
		assert_int_equal(luge_name_filter_add_list(&filter, LUGE_FILTER_ONLY, "a,b,c"),
				 -ENOMEM);
	}
	luge_name_filter_release(&filter);
	assert_int_equal(memory.live_bytes, 0);
}

TEST(braces_hold_choices)
{
	use("{get,put}_{a, b*,{c,d}e}{,_slow}", NULL);
	assert_true(selects("get_a") && selects("put_bulk") && selects("put_de_slow"));
	assert_false(selects("get_c") || selects("set_a") || selects("get_"));
	use("{a@libfoo.so,b@libbar.so},c@lib{bar,foo}.so,{,d}", NULL);
	assert_true(selects("a") && selects("c") && selects("d"));
	assert_false(selects("b"));
	assert_splits("{operator->,operator<},f", "{operator->,operator<}", "f");
	assert_true(selects("operator->") && selects("operator<"));
}

TEST(braces_in_names_stand_for_themselves)
{
	use("*{lambda()#1}*,*::{{closure}},*{lambda(int, char)#2}", NULL);
	assert_true(selects("f::{lambda()#1}::operator()") && selects("app::{{closure}}"));
	assert_true(selects("f::{lambda(int, char)#2}"));
	assert_false(selects("f::lambda()#1") || selects("app::closure") ||
		     selects("app::{closure}") || selects("f::lambda(int"));
	use("get<Point{1, 2}>*,\\{a\\,b}", NULL);
	assert_true(selects("get<Point{1, 2}>()") && selects("{a,b}"));
	assert_false(selects("a"));
	assert_splits("a{,b", "a{", "b");
}

TEST(braces_that_make_too_many_names_are_refused)
{
	static const char ten[] = "{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}";
	char forty[4 * sizeof(ten)];

	use(ten, NULL);
	assert_true(selects("abbabaabba"));
	snprintf(forty, sizeof(forty), "%s%s%s%s", ten, ten, ten, ten);
	assert_int_equal(luge_name_filter_add_list(&filter, LUGE_FILTER_ONLY, forty), -E2BIG);
	use(NULL, NULL);
}

TEST(a_plain_name_selects_every_instance)
{
	use("app::parse,app::Box::get,app::Type::method", NULL);
	assert_true(selects("_ZN3app5parseIdEEvT_") && selects("_ZN3app5parseEi"));
	assert_true(selects("_ZN3app3BoxIiE3getIcEEvT_") && selects("_ZN3app5parseB5cxx11Ev"));
	assert_true(selects("_RINvCs1_3app5parsemEB2_") &&
		    selects("_RNvMCs1_3appNtB2_4Type6method"));
	assert_false(selects("_ZN3app6parserIdEEvT_") || selects("_ZN3app5parseIdE3runEv"));
	use("app::Box<int>::get", NULL);
	assert_true(selects("_ZN3app3BoxIiE3getIcEEvT_"));
	assert_false(selects("_ZN3app3BoxIlE3getIcEEvT_"));
}

TEST(an_operator_has_no_bracket_and_no_separator)
{
	assert_splits("A::operator,,f", "A::operator,", "f");
	assert_true(selects("_ZN1AcmERKS_"));
	assert_splits("operator<(A const&, A const&),f", "operator<(A const&, A const&)", "f");
	assert_splits("call<fn(u8) -> u8, u8>,f", "call<fn(u8) -> u8, u8>", "f");
	assert_splits("operator,f", "operator", "f");
}

TEST(a_suffix_can_be_typed_or_left_out)
{
	use("work,ns::f", NULL);
	assert_true(selects("work.constprop.0.isra.0") && selects("_ZN2ns1fEv.llvm.123"));
	assert_false(selects("work.omp_outlined"));
	use("work.cold,ns::f() [clone .llvm.123]", NULL);
	assert_true(selects("work.cold") && selects("_ZN2ns1fEv.llvm.123"));
	assert_false(selects("work") || selects("_ZN2ns1fEv.llvm.456"));
}

TEST(a_label_selects_the_function_that_it_stands_for)
{
	use("A::~A() [deleting],init [0x1140] [partial],main [libfoo.so],rare [same code as f, g]",
	    NULL);
	assert_true(selects("_ZN1AD0Ev") && selects("init") && selects("main") && selects("rare"));
	assert_false(selects("_ZN1AD1Ev") || selects("f"));
	use("init [0x1150],main [libbar.so],f@libbar.so [partial]", NULL);
	assert_false(selects("init") || selects("main") || selects("f"));
}

TEST(a_shortened_name_selects_its_function)
{
	use("app::Box<...>::get<...>(...),...parse(int)", NULL);
	assert_true(selects("_ZN3app3BoxIiE3getIcEEvT_") && selects("_ZN3app5parseEi"));
	use("say(char const*, ...)", NULL);
	assert_true(selects("_Z3sayPKcz"));
	assert_false(selects("_Z3sayi"));
}

TEST(any_alias_and_the_address_select_a_function)
{
	const struct luge_candidate folded = {"rare\0often\0", true, "/bin/p", .address = 0x20};

	use("often", NULL);
	assert_true(luge_name_filter_selects(&filter, &folded));
	use("p+0x20", NULL);
	assert_true(luge_name_filter_selects(&filter, &folded));
	use("p+0x2*", NULL);
	assert_false(luge_name_filter_selects(&filter, &folded));
}

TEST(a_source_matches_from_any_slash_where_sources_are_known)
{
	const struct luge_candidate candidate = {"init", .module_path = "p", .file = "/top/lib/a.c",
						 .line = 7};
	static const char *const patterns[] = {"src:a.c",      "src:./lib/*.c", "src:/top/*@p",
					       "init [a.c:7]", "src:b.c",       "src:ib/a.c",
					       "init [a.c:8]"};

	use("src::parse", NULL);
	assert_true(selects("_ZN3src5parseEv"));
	assert_int_equal(luge_name_filter_add_list(&filter, LUGE_FILTER_ONLY, "src:a.c"), -ENOTSUP);
	for (size_t i = 0; i < LUGE_COUNT_OF(patterns); i++) {
		use(NULL, NULL);
		filter.knows_sources = true;
		assert_int_equal(luge_name_filter_add_list(&filter, LUGE_FILTER_ONLY, patterns[i]),
				 0);
		assert_that(luge_name_filter_selects(&filter, &candidate) == (i < 4), "%s",
			    patterns[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_patterns_select_everything),
		cmocka_unit_test(only_narrows_and_skip_wins),
		cmocka_unit_test(a_module_matches_by_name_or_path),
		cmocka_unit_test(a_name_matches_in_each_spelling),
		cmocka_unit_test(a_pasted_name_with_brackets_matches),
		cmocka_unit_test(lists_split_at_commas_outside_brackets),
		cmocka_unit_test(braces_hold_choices),
		cmocka_unit_test(a_plain_name_selects_every_instance),
		cmocka_unit_test(an_operator_has_no_bracket_and_no_separator),
		cmocka_unit_test(a_suffix_can_be_typed_or_left_out),
		cmocka_unit_test(a_label_selects_the_function_that_it_stands_for),
		cmocka_unit_test(a_shortened_name_selects_its_function),
		cmocka_unit_test(any_alias_and_the_address_select_a_function),
		cmocka_unit_test(a_source_matches_from_any_slash_where_sources_are_known),
		cmocka_unit_test(braces_in_names_stand_for_themselves),
		cmocka_unit_test(braces_that_make_too_many_names_are_refused),
		cmocka_unit_test(every_pattern_that_matches_is_marked),
		cmocka_unit_test(running_out_of_memory_is_reported_and_leaks_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
