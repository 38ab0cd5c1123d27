#include "patch/sled_map.h"

#include "unit.h"

/* A pretend object, by link-time address. */
enum {
	CODE = 0x100,
	DATA = 0x200,
	END = 0x600,
	SLED = CODE + 0x10,
	FUNCTION = CODE + 0x0c,
	NO_SLED = CODE + 0x80,
};

/* The fields of an entry, after its two addresses. */
enum {
	KIND = 2 * sizeof(uintptr_t),
	VERSION = KIND + 2,
	ENTRY_BYTES = 4 * sizeof(uintptr_t),
};

static const ElfW(Phdr) segments[] = {
	{.p_type = PT_LOAD,
	 .p_flags = PF_R | PF_X,
	 .p_offset = CODE,
	 .p_vaddr = CODE,
	 .p_filesz = DATA - CODE},
	{.p_type = PT_LOAD,
	 .p_flags = PF_R,
	 .p_offset = DATA,
	 .p_vaddr = DATA,
	 .p_filesz = END - DATA},
};

static _Alignas(16) uint8_t object[END];
static struct luge_image image;
static struct luge_sled_entry entry;

static void load(void)
{
#if defined(__aarch64__)
	static const uint32_t idle_entry_sled[] = {0x14000008};
#elif defined(__arm__)
	static const uint32_t idle_entry_sled[] = {0xea000005};
#else
	static const uint8_t idle_entry_sled[] = {0xeb, 0x09, 0x66, 0x0f, 0x1f, 0x84};
#endif

	memset(object, 0, sizeof(object));
	memcpy(object + SLED, idle_entry_sled, sizeof(idle_entry_sled));
	image = (struct luge_image){.segments = segments,
				    .segment_count = LUGE_COUNT_OF(segments),
				    .load_bias = (uintptr_t)object};
}

static void open_as_file(void)
{
	load();
	image.load_bias = 0;
	image.file = object;
	image.file_bytes = sizeof(object);
}

/* Before version 2 the loader relocates the addresses. Since then they are relative. */
static void put_entry(uint64_t at, uint8_t version, uint8_t kind, uint64_t sled, uint64_t function)
{
	uintptr_t addresses[] = {
		version < 2 ? image.load_bias + sled : sled - at,
		version < 2 ? image.load_bias + function : function - (at + sizeof(uintptr_t)),
	};

	memcpy(object + at, addresses, sizeof(addresses));
	object[at + KIND] = kind;
	object[at + VERSION] = version;
}

static void put_map(uint64_t at, uint64_t count, uint64_t sled)
{
	for (uint64_t i = 0; i < count; i++)
		put_entry(at + i * ENTRY_BYTES, 2, LUGE_SLED_ENTRY, sled, FUNCTION);
}

static void assert_reads_every_version_and_kind(void)
{
	for (uint8_t version = 0; version <= 2; version++) {
		for (uint8_t kind = 0; kind <= 5; kind++) {
			entry = (struct luge_sled_entry){0};
			put_entry(DATA + 3, version, kind, SLED, FUNCTION);
			assert_true(luge_sled_map_read(&image, DATA + 3, &entry));
			assert_int_equal(entry.sled, SLED);
			assert_int_equal(entry.function, FUNCTION);
			assert_int_equal(entry.kind, kind);
		}
	}
}

static bool accepts(uint8_t version, uint8_t kind, uint64_t sled, uint64_t function)
{
	put_entry(DATA, version, kind, sled, function);
	return luge_sled_map_read(&image, DATA, &entry);
}

static void assert_finds(uint64_t address, uint64_t count)
{
	struct luge_range found = luge_sled_map_search(&image);

	assert_int_equal(found.address, address);
	assert_int_equal(found.bytes, count * ENTRY_BYTES);
}

TEST(a_loaded_object_gives_link_time_addresses)
{
	load();
	assert_reads_every_version_and_kind();
}

TEST(a_file_gives_the_same)
{
	open_as_file();
	assert_reads_every_version_and_kind();
}

TEST(unknown_versions_and_kinds_are_refused)
{
	open_as_file();
	assert_false(accepts(2, 6, SLED, FUNCTION));
	assert_false(accepts(3, LUGE_SLED_ENTRY, SLED, FUNCTION));
	assert_true(accepts(1, LUGE_SLED_ENTRY, SLED, FUNCTION));
	object[DATA + VERSION] = 3;
	assert_false(luge_sled_map_read(&image, DATA, &entry));
}

TEST(the_whole_sled_and_its_function_must_be_in_code)
{
	load();
	assert_true(accepts(2, LUGE_SLED_EXIT, DATA - luge_sled_size(LUGE_SLED_EXIT), CODE));
	assert_false(accepts(2, LUGE_SLED_EXIT, DATA - luge_sled_size(LUGE_SLED_EXIT) + 1, CODE));
	assert_false(accepts(2, LUGE_SLED_EXIT, CODE - 1, CODE));
	assert_false(accepts(2, LUGE_SLED_EXIT, SLED, DATA));
	assert_false(accepts(0, LUGE_SLED_EXIT, 0, 0));
}

TEST(an_entry_in_a_cut_file_is_refused)
{
	open_as_file();
	image.file_bytes = DATA + ENTRY_BYTES;
	assert_true(accepts(2, LUGE_SLED_ENTRY, SLED, FUNCTION));
	image.file_bytes--;
	assert_false(accepts(2, LUGE_SLED_ENTRY, SLED, FUNCTION));
}

TEST(the_search_finds_a_map_at_any_alignment)
{
	for (uint64_t at = DATA; at <= DATA + ENTRY_BYTES; at++) {
		load();
		put_map(at, 3, SLED);
		assert_finds(at, 3);
	}
}

TEST(the_search_reaches_the_end_of_a_segment)
{
	load();
	put_map(END - ENTRY_BYTES, 1, SLED);
	assert_finds(END - ENTRY_BYTES, 1);
}

TEST(the_search_takes_the_longest_run)
{
	load();
	put_map(DATA, 2, SLED);
	put_map(DATA + 0x100, 4, SLED);
	put_map(DATA + 0x200, 3, SLED);
	assert_finds(DATA + 0x100, 4);
}

TEST(the_search_needs_one_real_sled)
{
	load();
	put_map(DATA, 4, NO_SLED);
	assert_finds(0, 0);
	put_map(DATA + 2 * ENTRY_BYTES, 1, SLED);
	assert_finds(DATA, 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_loaded_object_gives_link_time_addresses),
		cmocka_unit_test(a_file_gives_the_same),
		cmocka_unit_test(unknown_versions_and_kinds_are_refused),
		cmocka_unit_test(the_whole_sled_and_its_function_must_be_in_code),
		cmocka_unit_test(an_entry_in_a_cut_file_is_refused),
		cmocka_unit_test(the_search_finds_a_map_at_any_alignment),
		cmocka_unit_test(the_search_reaches_the_end_of_a_segment),
		cmocka_unit_test(the_search_takes_the_longest_run),
		cmocka_unit_test(the_search_needs_one_real_sled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
