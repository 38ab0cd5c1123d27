/* The section headers of an ELF file, which may be malformed. Nothing here allocates. */
#pragma once

#include "elf/image.h"

struct luge_sections {
	const struct luge_image *image;
	const uint8_t *headers; /* not necessarily aligned */
	size_t count;
	struct luge_span names;
};

/*
 * `image` is a file with this ELF header, of the build's own class and byte order. The count is 0
 * unless all the headers and their names are inside the file.
 */
struct luge_sections luge_sections_of(const struct luge_image *image, const ElfW(Ehdr) * header);

/* An index out of range gives an empty section of the type SHT_NULL. */
ElfW(Shdr) luge_section_at(const struct luge_sections *sections, size_t index);

/* The section's bytes; empty unless the whole section is inside the file. */
struct luge_span luge_section_content(const struct luge_sections *sections,
				      const ElfW(Shdr) * section);

bool luge_section_is_named(const struct luge_sections *sections, const ElfW(Shdr) * section,
			   const char *name);
