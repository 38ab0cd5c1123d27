#include "lib/symbols/sources.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "patch/elf_file.h"
#include "unit.h"

enum shade {
	SHADE_LIGHT,
	SHADE_DARK,
};

enum {
	PAINT_LINE = __LINE__ + 3
};
int paint(enum shade shade, const char *text);
__attribute__((used)) int paint(enum shade shade, const char *text)
{
	return shade == SHADE_DARK ? text[0] : text[1];
}

/* A trace of this program as if it had been stripped, whose one function is paint(). */
static char own_path[PATH_MAX];
static struct luge_tracefile_module module = {.record.function_count = 1, .path = own_path};
static struct luge_tracefile_function stripped = {.symbol = ""};
static struct luge_tracefile_names names = {.record.function_count = 1, .functions = &stripped};
static const struct luge_tracefile trace = {.modules = {&module, 1, 1}, .names = {&names, 1, 1}};

static struct luge_allocator real_allocator;
static size_t allocations, failing_allocation;

static void *resize_or_fail(struct luge_allocator *allocator, void *block, size_t old_bytes,
			    size_t new_bytes)
{
	if (new_bytes && ++allocations == failing_allocation)
		return NULL;
	return real_allocator.resize(allocator, block, old_bytes, new_bytes);
}

static void describe_own_file(void)
{
	struct luge_elf_file file;
	struct luge_symbol symbol;
	const void *id, *bytes;
	ssize_t id_bytes;
	size_t size;
	Elf *elf;
	int fd;

	assert_true(readlink("/proc/self/exe", own_path, sizeof(own_path) - 1) > 0);
	fd = open(own_path, O_RDONLY | O_CLOEXEC);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	id_bytes = dwelf_elf_gnu_build_id(elf, &id);
	assert_in_range(id_bytes, 1, LUGE_BUILD_ID_MAX_BYTES);
	memcpy(module.record.build_id, id, (size_t)id_bytes);
	module.record.build_id_bytes = (uint32_t)id_bytes;

	bytes = elf_rawfile(elf, &size);
	assert_int_equal(luge_elf_file_parse(&file, bytes, size), 0);
	for (size_t i = 0; i < file.symbols.count; i++) {
		if (luge_symbols_function(&file.symbols, i, &symbol) &&
		    !strcmp(symbol.name, "paint"))
			stripped.address = symbol.address;
	}
	elf_end(elf);
	close(fd);
}

/* Each answer must be right, or else empty and explained by the error. */
static void check_lookups(struct luge_sources *sources)
{
	struct luge_tracefile_function function = stripped;
	const struct luge_prototype *prototype;
	struct luge_source source;

	luge_sources_name(sources, &trace, &module, module.record.first_function, &function);
	assert_string_equal(function.symbol, luge_sources_error(sources) ? "" : "paint");

	source = luge_sources_find(sources, &module, stripped.address);
	if (luge_sources_error(sources)) {
		assert_null(source.file);
	} else {
		assert_string_equal(luge_base_name(source.file), "sources_test.c");
		assert_int_equal(source.line, PAINT_LINE);
	}

	prototype = luge_sources_prototype(sources, &trace, 0, &module, "paint", stripped.address);
	if (luge_sources_error(sources)) {
		assert_null(prototype);
	} else {
		assert_int_equal(prototype->parameters.count, 2);
		assert_int_equal(prototype->parameters.items[0].type.enumerators.count, 2);
		assert_string_equal(prototype->parameters.items[1].type.name, "const char *");
	}
}

TEST(an_array_or_map_that_cannot_grow_leaves_an_error)
{
	bool has_failed = true;

	describe_own_file();
	real_allocator = luge_libc_allocator;
	luge_libc_allocator.resize = resize_or_fail;
	for (failing_allocation = 1; has_failed; failing_allocation++) {
		struct luge_sources *sources = luge_sources_create(NULL);

		allocations = 0;
		check_lookups(sources);
		check_lookups(sources);
		has_failed = allocations >= failing_allocation;
		assert_int_equal(luge_sources_error(sources), has_failed ? -ENOMEM : 0);
		luge_sources_release(sources);
	}
	luge_libc_allocator = real_allocator;
	assert_true(allocations > 0);
}

TEST(no_sources_have_no_error)
{
	assert_int_equal(luge_sources_error(NULL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_or_map_that_cannot_grow_leaves_an_error),
		cmocka_unit_test(no_sources_have_no_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
