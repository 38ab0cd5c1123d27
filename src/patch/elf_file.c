#include "patch/elf_file.h"

#include <errno.h>
#include <string.h>

#include "elf/sections.h"
#include "patch/sled.h"

#define OWN_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)
/* From this version on, event types have 64 bits and xray_fn_idx is read-only. */
#define WIDE_EVENT_TYPES_CLANG 17

static int read_segments(const ElfW(Ehdr) * header, struct luge_image *image)
{
	/* These fields are at the same offsets in both classes. */
	unsigned byte_order = header->e_ident[EI_DATA];
	unsigned type =
		byte_order == ELFDATA2MSB ? __builtin_bswap16(header->e_type) : header->e_type;

	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_VERSION] != EV_CURRENT || (type != ET_EXEC && type != ET_DYN))
		return -ENOEXEC;
	if (header->e_ident[EI_CLASS] != OWN_CLASS || byte_order != ELFDATA2LSB ||
	    header->e_machine != luge_sled_machine || header->e_phentsize != sizeof(ElfW(Phdr)))
		return -ENOTSUP;
	if (header->e_phoff % _Alignof(ElfW(Phdr)) ||
	    !luge_image_file_contains(image, header->e_phoff, header->e_phnum * sizeof(ElfW(Phdr))))
		return -ENOEXEC;
	image->segments = (const void *)(image->file + header->e_phoff);
	image->segment_count = header->e_phnum;
	return 0;
}

static struct luge_symbols read_symbols(const struct luge_sections *sections,
					const ElfW(Shdr) * table)
{
	ElfW(Shdr) strings = luge_section_at(sections, table->sh_link);
	struct luge_span entries = luge_section_content(sections, table);
	struct luge_span names = luge_section_content(sections, &strings);

	if (!names.length)
		return (struct luge_symbols){0};
	return (struct luge_symbols){.entries = (const uint8_t *)entries.text,
				     .count = entries.length / sizeof(ElfW(Sym)),
				     .names = names.text,
				     .names_bytes = names.length};
}

/* The oldest major version of clang that a .comment section names, or 0. */
static unsigned oldest_clang(struct luge_span comment)
{
	static const char prefix[] = "clang version ";
	const char *end = comment.text + comment.length;
	const char *at = comment.text;
	unsigned oldest = 0;

	while ((at = memmem(at, (size_t)(end - at), prefix, strlen(prefix)))) {
		unsigned version = 0;

		for (at += strlen(prefix); at < end && *at >= '0' && *at <= '9'; at++)
			version = 10 * version + (unsigned)(*at - '0');
		if (version && (!oldest || version < oldest))
			oldest = version;
	}
	return oldest;
}

static void read_sections(const struct luge_sections *sections, struct luge_elf_file *file)
{
	bool has_relative_index = false;
	unsigned clang = 0;

	file->has_sections = sections->count;
	for (size_t i = 1; i < sections->count; i++) {
		ElfW(Shdr) section = luge_section_at(sections, i);

		if (section.sh_type == SHT_SYMTAB)
			file->symbols = read_symbols(sections, &section);
		else if (luge_section_is_named(sections, &section, "xray_instr_map") ||
			 luge_section_is_named(sections, &section, ".xray_instr_map"))
			file->sled_map = (struct luge_range){section.sh_addr, section.sh_size};
		else if (luge_section_is_named(sections, &section, ".note.bolt_info") ||
			 luge_section_is_named(sections, &section, ".bolt.org.text") ||
			 luge_section_is_named(sections, &section, ".bolt.org.eh_frame"))
			file->is_bolted = true;
		else if (luge_section_is_named(sections, &section, ".comment"))
			clang = oldest_clang(luge_section_content(sections, &section));
		else if (luge_section_is_named(sections, &section, "xray_fn_idx"))
			has_relative_index = !(section.sh_flags & SHF_WRITE);
		else if (luge_section_is_named(sections, &section, LUGE_GCC_SECTION))
			file->gcc_notes = luge_section_content(sections, &section);
	}
	/*
	 * Sleds look alike in all versions. If .comment is stripped, judge by xray_fn_idx. gcc's
	 * sleds have none of that, and wide types.
	 */
	file->has_narrow_event_types =
		clang ? clang < WIDE_EVENT_TYPES_CLANG
		      : file->has_sections && !has_relative_index && !file->gcc_notes.length;
}

int luge_elf_file_parse(struct luge_elf_file *file, const void *bytes, size_t size)
{
	const ElfW(Ehdr) *header = bytes;
	struct luge_sections sections;
	int error;

	*file = (struct luge_elf_file){.image = {.file = bytes, .file_bytes = size}};
	error = size < sizeof(*header) ? -ENOEXEC : read_segments(header, &file->image);
	if (error)
		return error;
	sections = luge_sections_of(&file->image, header);
	read_sections(&sections, file);
	return 0;
}
