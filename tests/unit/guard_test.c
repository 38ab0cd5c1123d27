#include "patch/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/memory.h"
#include "unit.h"

#define CODE (PROT_READ | PROT_EXEC)
#define WRITABLE_CODE (CODE | PROT_WRITE)

/* A pretend loaded object. */
static uint8_t *pages;
static ElfW(Phdr) segments[3];
static struct luge_image image;
static struct luge_guard guard;

static size_t pretend_page_bytes;

unsigned long __getauxval(unsigned long type); // NOLINT: the C library's other name for it

/* Stands in for the C library's, from which the guard learns the page size. */
unsigned long getauxval(unsigned long type)
{
	return type == AT_PAGESZ && pretend_page_bytes ? pretend_page_bytes : __getauxval(type);
}

static uint8_t *page(size_t index)
{
	return pages + index * luge_page_bytes();
}

static void load(size_t page_count)
{
	size_t bytes = (page_count + 1) * luge_page_bytes();
	void *mapped = mmap(NULL, bytes, CODE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(mapped, MAP_FAILED);
	pages = (uint8_t *)(uintptr_t)luge_align_up((uintptr_t)mapped, luge_page_bytes());
	image = (struct luge_image){.segments = segments, .load_bias = (uintptr_t)pages};
}

/* It starts and ends inside its pages. */
static void add_segment(size_t first_page, size_t last_page, unsigned flags)
{
	segments[image.segment_count++] = (ElfW(Phdr)){
		.p_type = PT_LOAD,
		.p_flags = flags,
		.p_vaddr = first_page * luge_page_bytes() + 100,
		.p_filesz = (last_page - first_page) * luge_page_bytes() + 100,
	};
}

static void protect(size_t index, int protection)
{
	assert_int_equal(mprotect(page(index), luge_page_bytes(), protection), 0);
}

/* Does without os/mappings.h, which the guard itself relies on. */
static void append_protection(char *text, uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[8192];

	assert_non_null(maps);
	while (fgets(line, sizeof(line), maps)) {
		char *end;
		uintptr_t low = strtoul(line, &end, 16);
		uintptr_t high = strtoul(end + 1, &end, 16);

		if (address >= low && address < high) {
			strncat(text, end, strlen(" rwx"));
			break;
		}
	}
	fclose(maps);
}

/* The first pages' protections, as in "r-x rw-". */
static const char *protections(size_t page_count)
{
	static char text[64];

	memset(text, 0, sizeof(text));
	for (size_t i = 0; i < page_count; i++)
		append_protection(text, (uintptr_t)page(i));
	return text + 1;
}

static bool is_writable(const uint8_t *address)
{
	char text[8] = "";

	append_protection(text, (uintptr_t)address);
	return strchr(text, 'w');
}

static bool are_mappings_true(void)
{
	load(2);
	protect(0, PROT_READ);
	return !strcmp(protections(2), "r-- r-x");
}

static int forget_page_size(void **state)
{
	(void)state;
	pretend_page_bytes = 0;
	return 0;
}

static void check_rounding(size_t page_bytes)
{
	pretend_page_bytes = page_bytes;
	load(4);
	/* Its ends are as near to each other as they can be, on two pages. */
	add_segment(1, 2, PF_R | PF_X);
	segments[0].p_vaddr = 2 * page_bytes - 4;
	segments[0].p_filesz = 8;

	assert_int_equal(luge_guard_open(&guard, &image), 0);
	assert_true(is_writable(page(1)) && is_writable(page(3) - 1));
	assert_false(is_writable(page(1) - 1) || is_writable(page(3)));
	luge_guard_close(&guard);
	assert_false(is_writable(page(1)) || is_writable(page(3) - 1));
}

TEST(whole_pages_of_any_size_are_opened_and_no_more)
{
	for (size_t page_bytes = (size_t)getpagesize(); page_bytes <= 65536; page_bytes *= 4)
		check_rounding(page_bytes);
}

TEST(each_page_gets_its_own_protection_back)
{
	load(5);
	add_segment(0, 4, PF_R | PF_X);
	protect(1, WRITABLE_CODE);
	protect(2, PROT_NONE);
	protect(3, PROT_READ);

	assert_int_equal(luge_guard_open(&guard, &image), 0);
	assert_string_equal(protections(5), "rwx rwx rw- rw- rwx");
	luge_guard_close(&guard);
	assert_string_equal(protections(5), "r-x rwx --- r-- r-x");
}

TEST(only_code_segments_are_opened)
{
	load(5);
	add_segment(1, 1, PF_R | PF_X);
	add_segment(2, 2, PF_R);
	add_segment(3, 3, PF_R | PF_X);

	assert_int_equal(luge_guard_open(&guard, &image), 0);
	assert_string_equal(protections(5), "r-x rwx r-x rwx r-x");
	luge_guard_close(&guard);
	assert_string_equal(protections(5), "r-x r-x r-x r-x r-x");
}

TEST(a_page_in_two_segments_is_not_left_writable)
{
	load(3);
	add_segment(0, 1, PF_R | PF_X);
	add_segment(1, 2, PF_R | PF_X);

	assert_int_equal(luge_guard_open(&guard, &image), 0);
	assert_string_equal(protections(3), "rwx rwx rwx");
	luge_guard_close(&guard);
	assert_string_equal(protections(3), "r-x r-x r-x");
}

TEST(a_refused_page_undoes_those_before_it)
{
	/* A shared mapping of a read-only descriptor can never be made writable. */
	int fd;

	fd = open("/proc/self/exe", O_RDONLY);
	load(2);
	add_segment(0, 1, PF_R | PF_X);
	assert_ptr_equal(mmap(page(1), luge_page_bytes(), PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0),
			 page(1));
	close(fd);

	assert_int_equal(luge_guard_open(&guard, &image), -EACCES);
	assert_string_equal(protections(2), "r-x r--");
}

TEST(too_many_mappings_change_nothing)
{
	size_t count = LUGE_COUNT_OF(guard.mappings) + 1;

	load(count);
	add_segment(0, count - 1, PF_R | PF_X);
	for (size_t i = 1; i < count; i += 2)
		protect(i, PROT_READ);

	assert_int_equal(luge_guard_open(&guard, &image), -E2BIG);
	assert_string_equal(protections(2), "r-x r--");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(whole_pages_of_any_size_are_opened_and_no_more,
					  forget_page_size),
		cmocka_unit_test(each_page_gets_its_own_protection_back),
		cmocka_unit_test(only_code_segments_are_opened),
		cmocka_unit_test(a_page_in_two_segments_is_not_left_writable),
		cmocka_unit_test(a_refused_page_undoes_those_before_it),
		cmocka_unit_test(too_many_mappings_change_nothing),
	};

	/* Meson takes the way in which cmocka reports a skip for a failure. */
	if (!are_mappings_true()) {
		puts("# only one test runs: under qemu, code is listed as read-only pages");
		cmocka_set_test_filter("whole_pages_*");
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
