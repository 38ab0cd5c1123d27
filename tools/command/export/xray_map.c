#include "command/export/xray_map.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/alloc.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"

enum {
	TEXT_ADDRESS = 0x1000,
	FUNCTION_BYTES = 16,
};

/* In the order of their contents in the file, which follow the headers. */
enum {
	SECTION_TEXT = 1,
	SECTION_SLEDS,
	SECTION_SYMBOLS,
	SECTION_STRINGS,
	SECTION_COUNT,
};

/* Version 0 of an entry, with absolute addresses. The zeroes make it a function's entry sled. */
struct sled {
	uint64_t address;
	uint64_t function;
	uint8_t zeroes[16];
};

static uint64_t address_of(size_t index)
{
	return TEXT_ADDRESS + index * FUNCTION_BYTES;
}

/* Returns its offset in the table. */
static uint32_t add_string(struct luge_bytes *strings, const char *text)
{
	uint32_t offset = (uint32_t)strings->size;
	char *visible = luge_visible(text);

	luge_bytes_put_text(strings, visible);
	free(visible);
	luge_check_bytes(strings);
	return offset;
}

static void write_headers(FILE *out, struct luge_bytes *strings, size_t count)
{
	const Elf64_Ehdr header = {
		.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			    EV_CURRENT},
		.e_type = ET_EXEC,
		/* llvm-xray reads maps of this machine type, whatever machine the trace is from. */
		.e_machine = EM_X86_64,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(Elf64_Ehdr),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = SECTION_STRINGS,
	};
	static const char *const names[SECTION_COUNT] = {"", ".text", "xray_instr_map", ".symtab",
							 ".strtab"};
	Elf64_Shdr sections[SECTION_COUNT] = {
		[SECTION_TEXT] = {.sh_type = SHT_NOBITS,
				  .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				  .sh_addr = TEXT_ADDRESS,
				  .sh_size = count * FUNCTION_BYTES},
		[SECTION_SLEDS] = {.sh_type = SHT_PROGBITS, .sh_size = count * sizeof(struct sled)},
		[SECTION_SYMBOLS] = {.sh_type = SHT_SYMTAB,
				     .sh_size = (count + 1) * sizeof(Elf64_Sym),
				     .sh_link = SECTION_STRINGS,
				     .sh_info = 1, /* the first global symbol */
				     .sh_entsize = sizeof(Elf64_Sym)},
		[SECTION_STRINGS] = {.sh_type = SHT_STRTAB},
	};
	uint64_t offset = sizeof(header) + sizeof(sections);

	for (size_t i = SECTION_TEXT; i < SECTION_COUNT; i++) {
		sections[i].sh_name = add_string(strings, names[i]);
		sections[i].sh_offset = offset;
		if (sections[i].sh_type != SHT_NOBITS)
			offset += sections[i].sh_size;
	}
	sections[SECTION_STRINGS].sh_size = strings->size;
	fwrite(&header, sizeof(header), 1, out);
	fwrite(sections, sizeof(sections), 1, out);
}

void luge_xray_map_write(FILE *out, const char *const *names, size_t count)
{
	struct luge_bytes strings = {.allocator = &luge_libc_allocator};
	Elf64_Sym *symbols = luge_xcalloc(count + 1, sizeof(*symbols));

	add_string(&strings, "");
	for (size_t i = 0; i < count; i++) {
		symbols[i + 1] = (Elf64_Sym){.st_name = add_string(&strings, names[i]),
					     .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
					     .st_shndx = SECTION_TEXT,
					     .st_value = address_of(i),
					     .st_size = FUNCTION_BYTES};
	}
	write_headers(out, &strings, count);
	for (size_t i = 0; i < count; i++) {
		const struct sled sled = {.address = address_of(i), .function = address_of(i)};

		fwrite(&sled, sizeof(sled), 1, out);
	}
	fwrite(symbols, sizeof(*symbols), count + 1, out);
	fwrite(strings.data, 1, strings.size, out);
	free(symbols);
	luge_bytes_release(&strings);
}
