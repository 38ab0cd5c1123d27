#include "modules/elf_file.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>

#include "patch/sled.h"

static bool is_inside(const struct luge_image *image, uint64_t offset, uint64_t bytes)
{
	return offset <= image->file_bytes && bytes <= image->file_bytes - offset;
}

static int read_segments(Elf *elf, struct luge_image *image)
{
	GElf_Ehdr header;

	if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return -ENOEXEC;
	if (header.e_machine != luge_sled_machine || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    header.e_phentsize != sizeof(ElfW(Phdr)) ||
	    gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT) != sizeof(void *))
		return -ENOTSUP;
	if (header.e_phoff % _Alignof(ElfW(Phdr)) ||
	    !is_inside(image, header.e_phoff, header.e_phnum * sizeof(ElfW(Phdr))))
		return -ENOEXEC;
	image->segments = (const void *)(image->file + header.e_phoff);
	image->segment_count = header.e_phnum;
	return 0;
}

static void read_symbols(Elf *elf, const GElf_Shdr *table, struct luge_elf_file *file)
{
	GElf_Shdr names;

	if (!gelf_getshdr(elf_getscn(elf, table->sh_link), &names) ||
	    !is_inside(&file->image, table->sh_offset, table->sh_size) ||
	    !is_inside(&file->image, names.sh_offset, names.sh_size))
		return;
	file->symbols = (struct luge_symbols){
		.entries = file->image.file + table->sh_offset,
		.count = (size_t)table->sh_size / sizeof(ElfW(Sym)),
		.names = (const char *)file->image.file + names.sh_offset,
		.names_bytes = (size_t)names.sh_size,
	};
}

/* elf_strptr() may write to the image, to decompress a table, so the name is compared in place. */
static bool is_named(const struct luge_image *image, const GElf_Shdr *names,
		     const GElf_Shdr *section, const char *name)
{
	size_t bytes = strlen(name) + 1;

	return section->sh_name + (uint64_t)bytes <= names->sh_size &&
	       !memcmp(image->file + names->sh_offset + section->sh_name, name, bytes);
}

static void read_sections(Elf *elf, struct luge_elf_file *file)
{
	const struct luge_image *image = &file->image;
	GElf_Shdr names, section;
	size_t names_index;

	if (elf_getshdrstrndx(elf, &names_index) < 0 ||
	    !gelf_getshdr(elf_getscn(elf, names_index), &names) || names.sh_type != SHT_STRTAB ||
	    !is_inside(image, names.sh_offset, names.sh_size))
		return;
	file->has_sections = true;
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn && gelf_getshdr(scn, &section);
	     scn = elf_nextscn(elf, scn)) {
		if (section.sh_type == SHT_SYMTAB)
			read_symbols(elf, &section, file);
		else if (is_named(image, &names, &section, "xray_instr_map") ||
			 is_named(image, &names, &section, ".xray_instr_map"))
			file->sled_map = (struct luge_range){section.sh_addr, section.sh_size};
	}
}

int luge_elf_file_parse(struct luge_elf_file *file, const void *bytes, size_t size)
{
	Elf *elf;
	int error;

	*file = (struct luge_elf_file){.image = {.file = bytes, .file_bytes = size}};
	if (size < sizeof(ElfW(Ehdr)) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return -ENOEXEC;
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)bytes, size);
	if (!elf)
		return -ENOEXEC;
	error = read_segments(elf, &file->image);
	if (!error)
		read_sections(elf, file);
	elf_end(elf);
	return error;
}
