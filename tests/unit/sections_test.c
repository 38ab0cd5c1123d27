#include "elf/sections.h"

#include "unit.h"

enum {
	NAMES = 1,
	DATA,
	COUNT
};

static struct {
	ElfW(Ehdr) header;
	char names[16];
	ElfW(Shdr) sections[COUNT];
} file;

static struct luge_image image;

static int make_file(void **state)
{
	(void)state;
	file = (__typeof__(file)){
		.header = {.e_shoff = offsetof(__typeof__(file), sections),
			   .e_shentsize = sizeof(ElfW(Shdr)),
			   .e_shnum = COUNT,
			   .e_shstrndx = NAMES},
		.names = "\0.data",
		.sections = {[NAMES] = {.sh_type = SHT_STRTAB,
					.sh_offset = sizeof(file.header),
					.sh_size = sizeof("\0.data")},
			     [DATA] = {.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_size = 4}},
	};
	image = (struct luge_image){.file = (const uint8_t *)&file, .file_bytes = sizeof(file)};
	return 0;
}

static size_t count_sections(void)
{
	return luge_sections_of(&image, &file.header).count;
}

TEST(a_section_has_its_whole_name_and_its_content)
{
	struct luge_sections sections = luge_sections_of(&image, &file.header);
	ElfW(Shdr) data = luge_section_at(&sections, DATA);

	assert_true(luge_section_is_named(&sections, &data, ".data"));
	assert_false(luge_section_is_named(&sections, &data, ".dat"));
	assert_int_equal(luge_section_content(&sections, &data).length, 4);
	assert_int_equal(luge_section_at(&sections, COUNT).sh_type, SHT_NULL);
}

TEST(what_lies_outside_the_file_is_not_read)
{
	struct luge_sections sections = luge_sections_of(&image, &file.header);
	ElfW(Shdr) data = luge_section_at(&sections, DATA);

	data.sh_name = UINT32_MAX;
	assert_false(luge_section_is_named(&sections, &data, ".data"));
	data.sh_offset = sizeof(file) - 3;
	assert_int_equal(luge_section_content(&sections, &data).length, 0);
	data.sh_size = UINTPTR_MAX;
	assert_int_equal(luge_section_content(&sections, &data).length, 0);
}

TEST(extended_numbers_come_from_the_first_section)
{
	file.header.e_shnum = 0;
	file.header.e_shstrndx = SHN_XINDEX;
	file.sections[0] = (ElfW(Shdr)){.sh_size = COUNT, .sh_link = NAMES};
	assert_int_equal(count_sections(), COUNT);
	/* Its product with the size of a header wraps around to 0. */
	file.sections[0].sh_size = UINTPTR_MAX / 8 + 1;
	assert_int_equal(count_sections(), 0);
}

TEST(a_cut_file_has_no_sections)
{
	while (image.file_bytes--)
		assert_int_equal(count_sections(), 0);
}

TEST(sections_without_names_are_none)
{
	file.header.e_shstrndx = DATA;
	assert_int_equal(count_sections(), 0);
	file.header.e_shstrndx = COUNT;
	assert_int_equal(count_sections(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_section_has_its_whole_name_and_its_content, make_file),
		cmocka_unit_test_setup(what_lies_outside_the_file_is_not_read, make_file),
		cmocka_unit_test_setup(extended_numbers_come_from_the_first_section, make_file),
		cmocka_unit_test_setup(a_cut_file_has_no_sections, make_file),
		cmocka_unit_test_setup(sections_without_names_are_none, make_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
