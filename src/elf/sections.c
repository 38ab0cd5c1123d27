#include "elf/sections.h"

#include <string.h>

struct luge_sections luge_sections_of(const struct luge_image *image, const ElfW(Ehdr) * header)
{
	struct luge_sections sections = {.image = image};
	ElfW(Shdr) first, names;
	uint64_t count;

	if (!header->e_shoff || header->e_shentsize != sizeof(first) ||
	    !luge_image_file_contains(image, header->e_shoff, sizeof(first)))
		return sections;
	sections.headers = image->file + header->e_shoff;
	/* With extended numbering, section 0 has the numbers that do not fit in the ELF header. */
	memcpy(&first, sections.headers, sizeof(first));
	count = header->e_shnum ? header->e_shnum : first.sh_size;
	if (count > (image->file_bytes - header->e_shoff) / sizeof(first))
		return sections;
	sections.count = (size_t)count;
	names = luge_section_at(&sections, header->e_shstrndx == SHN_XINDEX ? first.sh_link
									    : header->e_shstrndx);
	sections.names = luge_section_content(&sections, &names);
	if (names.sh_type != SHT_STRTAB || !sections.names.length)
		sections.count = 0;
	return sections;
}

ElfW(Shdr) luge_section_at(const struct luge_sections *sections, size_t index)
{
	ElfW(Shdr) section = {.sh_type = SHT_NULL};

	if (index < sections->count)
		memcpy(&section, sections->headers + index * sizeof(section), sizeof(section));
	return section;
}

struct luge_span luge_section_content(const struct luge_sections *sections,
				      const ElfW(Shdr) * section)
{
	if (section->sh_type == SHT_NOBITS ||
	    !luge_image_file_contains(sections->image, section->sh_offset, section->sh_size))
		return luge_span_of("");
	return (struct luge_span){(const char *)sections->image->file + section->sh_offset,
				  (size_t)section->sh_size};
}

bool luge_section_is_named(const struct luge_sections *sections, const ElfW(Shdr) * section,
			   const char *name)
{
	size_t bytes = strlen(name) + 1;

	return section->sh_name + (uint64_t)bytes <= sections->names.length &&
	       !memcmp(sections->names.text + section->sh_name, name, bytes);
}
