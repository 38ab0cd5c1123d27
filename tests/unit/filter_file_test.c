#include "options/filter_file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/libc_allocator.h"
#include "unit.h"

#define BOM "\xef\xbb\xbf"

static struct luge_name_filter filter = {.allocator = &luge_libc_allocator};
static struct luge_problem problem;

static int parse(const char *content)
{
	luge_name_filter_release(&filter);
	return luge_name_filter_parse_file(&filter, "list", luge_span_of(content), &problem);
}

static int load(struct luge_settings settings)
{
	luge_name_filter_release(&filter);
	return luge_name_filter_add_settings(&filter, &settings, &problem);
}

/* The filter as "+only -skip ". */
static const char *patterns(void)
{
	static char text[256];
	size_t length = 0;

	text[0] = '\0';
	for (size_t i = 0; i < filter.count && length < sizeof(text); i++)
		length +=
			(size_t)snprintf(text + length, sizeof(text) - length, "%c%s ",
					 filter.patterns[i].verdict == LUGE_FILTER_ONLY ? '+' : '-',
					 filter.patterns[i].text);
	return text;
}

static void assert_reads(const char *content, const char *expected)
{
	assert_that(parse(content) == 0, "%s", problem.text);
	assert_string_equal(patterns(), expected);
}

static void assert_refuses(const char *content, const char *place, const char *remedy)
{
	assert_int_equal(parse(content), -EINVAL);
	assert_contains(problem.text, place);
	assert_contains(problem.text, remedy);
}

TEST(every_line_ending_reads_the_same)
{
	assert_reads("[always]\nfun:a*\n[never]\nfun:b\n", "+a* -b ");
	assert_reads("[always]\r\nfun:a*\r\n[never]\r\nfun:b\r\n", "+a* -b ");
	assert_reads("[always]\rfun:a*\r[never]\rfun:b", "+a* -b ");
}

TEST(byte_order_marks_are_skipped)
{
	assert_reads(BOM "[always]\nfun:a\n" BOM "# another file\n[never]\nfun:b\n", "+a -b ");
}

TEST(spaces_blank_lines_and_case_do_not_matter)
{
	assert_reads("\n [ Always ] \t\r\n\r\n\tFUN : a  \r\n \n[NEVER]\nfun:B\xc2\xa0\n",
		     "+a -B ");
	assert_reads("", "");
}

TEST(a_comment_starts_a_line_or_follows_a_space)
{
	assert_reads("# top\n[always] # why\n#fun:x\nfun:a\t# one # two\n", "+a ");
	assert_reads("[always]\nfun:f::{lambda()#1}\n", "+f::{lambda()#1} ");
}

TEST(a_line_is_one_pattern_without_its_category)
{
	assert_reads("[always]\nfun:a,b\nfun:c=arg1\nfun:operator=\n", "+a,b +c +operator= ");
}

TEST(never_everything_spares_the_always_list)
{
	assert_reads("[never]\nfun:*\n[always]\nfun:a\n", "+a ");
	assert_reads("[never]\nfun:*\n", "-* ");
}

TEST(a_bad_line_is_named_with_its_remedy)
{
	assert_refuses("fun:a\n", "list:1:", "put it under [always] or [never]");
	assert_refuses("\r\n\r\n[sometimes]\r\n", "list:3:", "the sections are");
	assert_refuses("[always\n", "list:1:", "close the section");
	assert_refuses("[always]\nmain\n", "list:2: cannot use 'main'", "write fun:GLOB");
	assert_refuses("[always]\nfun: \n", "list:2:", "write fun:GLOB");
	assert_refuses("[never]\n\nsrc:*.c\n", "list:3:", "source files are not known");
}

TEST(utf_16_is_refused)
{
	struct luge_span content = {"\xff\xfe[\0a\0", 6};

	assert_int_equal(luge_name_filter_parse_file(&filter, "list", content, &problem), -EINVAL);
	assert_contains(problem.text, "save it as UTF-8");
}

TEST(a_long_file_adds_to_the_lists)
{
	int fd = memfd_create("list", 0);
	char path[64];

	assert_true(dprintf(fd, "[never]\n%5000s\nfun:c\n", "") > 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(
		load((struct luge_settings){.only = "a", .skip = "b", .filter_file = path}), 0);
	assert_string_equal(patterns(), "+a -b -c ");
	close(fd);
}

TEST(an_unreadable_file_is_named_with_the_cause)
{
	assert_int_equal(load((struct luge_settings){.filter_file = "/nonexistent/list"}), -ENOENT);
	assert_contains(problem.text, "/nonexistent/list: No such file");
	assert_int_equal(load((struct luge_settings){.filter_file = "/"}), -EISDIR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_line_ending_reads_the_same),
		cmocka_unit_test(byte_order_marks_are_skipped),
		cmocka_unit_test(spaces_blank_lines_and_case_do_not_matter),
		cmocka_unit_test(a_comment_starts_a_line_or_follows_a_space),
		cmocka_unit_test(a_line_is_one_pattern_without_its_category),
		cmocka_unit_test(never_everything_spares_the_always_list),
		cmocka_unit_test(a_bad_line_is_named_with_its_remedy),
		cmocka_unit_test(utf_16_is_refused),
		cmocka_unit_test(a_long_file_adds_to_the_lists),
		cmocka_unit_test(an_unreadable_file_is_named_with_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
