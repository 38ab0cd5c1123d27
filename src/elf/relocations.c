#include "elf/relocations.h"

#include <string.h>

#define IS_64_BIT (sizeof(void *) == 8)
#define SYMBOL_OF(info) (IS_64_BIT ? ELF64_R_SYM((uint64_t)(info)) : ELF32_R_SYM(info))
#define TYPE_OF(info) (IS_64_BIT ? ELF64_R_TYPE((uint64_t)(info)) : ELF32_R_TYPE(info))

static struct luge_span table_of(const struct luge_image *image, int table_tag, int size_tag,
				 size_t skipped_bytes)
{
	size_t bytes = (size_t)luge_image_dynamic_value(image, size_tag);
	const uint8_t *table =
		luge_image_bytes(image, luge_image_dynamic_address(image, table_tag), bytes, 0);

	if (!table || skipped_bytes > bytes)
		return (struct luge_span){0};
	return (struct luge_span){(const char *)table + skipped_bytes, bytes - skipped_bytes};
}

struct luge_relocations luge_relocations_of(const struct luge_image *image)
{
	bool has_addends = luge_image_dynamic_value(image, DT_RELASZ) ||
			   luge_image_dynamic_value(image, DT_PLTREL) == DT_RELA;
	size_t entry_bytes = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
	/* These come first, are the most by far, and name no symbol. */
	size_t relative =
		(size_t)luge_image_dynamic_value(image, has_addends ? DT_RELACOUNT : DT_RELCOUNT);

	return (struct luge_relocations){
		.symbols = luge_dynamic_symbols_of(image),
		.tables = {table_of(image, DT_JMPREL, DT_PLTRELSZ, 0),
			   table_of(image, has_addends ? DT_RELA : DT_REL,
				    has_addends ? DT_RELASZ : DT_RELSZ, relative * entry_bytes)},
		.entry_bytes = entry_bytes,
	};
}

/* Both forms of relocation begin with an ElfW(Rel). */
static bool take_entry(struct luge_relocations *relocations, ElfW(Rel) * entry)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(relocations->tables); i++) {
		struct luge_span *table = &relocations->tables[i];

		if (table->length >= relocations->entry_bytes) {
			memcpy(entry, table->text, sizeof(*entry));
			table->text += relocations->entry_bytes;
			table->length -= relocations->entry_bytes;
			return true;
		}
	}
	return false;
}

bool luge_relocations_next(struct luge_relocations *relocations, struct luge_relocation *relocation)
{
	ElfW(Rel) entry;

	while (take_entry(relocations, &entry)) {
		relocation->address = entry.r_offset;
		relocation->type = TYPE_OF(entry.r_info);
		relocation->symbol_index = SYMBOL_OF(entry.r_info);
		if (!relocation->symbol_index)
			continue;
		relocation->name = luge_dynamic_symbol(
			&relocations->symbols, relocation->symbol_index, &relocation->symbol);
		if (relocation->name)
			return true;
	}
	return false;
}

bool luge_relocations_import(const struct luge_image *image, const char *prefix)
{
	struct luge_relocations relocations = luge_relocations_of(image);
	struct luge_relocation relocation;
	struct luge_span names = relocations.symbols.names;
	size_t length = strlen(prefix);

	/* This is much quicker than the walk, and nearly always enough. */
	if (!names.length || !memmem(names.text, names.length, prefix, length))
		return false;
	while (luge_relocations_next(&relocations, &relocation)) {
		if (relocation.symbol.st_shndx == SHN_UNDEF &&
		    !strncmp(relocation.name, prefix, length))
			return true;
	}
	return false;
}

/* Searches the versions that are needed of one file. Returns an offset in the names, or 0. */
static size_t find_version(const struct luge_image *image, uint64_t address, unsigned number)
{
	ElfW(Vernaux) version = {0};

	do {
		address += version.vna_next;
		if (!luge_image_read(image, address, &version, sizeof(version)))
			return 0;
	} while (version.vna_other != number && version.vna_next);
	return version.vna_other == number ? version.vna_name : 0;
}

const char *luge_needed_version(const struct luge_dynamic_symbols *symbols, size_t symbol_index)
{
	const struct luge_image *image = symbols->image;
	uint64_t numbers = luge_image_dynamic_address(image, DT_VERSYM);
	uint64_t address = luge_image_dynamic_address(image, DT_VERNEED);
	ElfW(Verneed) file = {0};
	ElfW(Versym) number;
	size_t name;

	if (!numbers || !address ||
	    !luge_image_read(image, numbers + symbol_index * sizeof(number), &number,
			     sizeof(number)))
		return "";
	do {
		address += file.vn_next;
		if (!luge_image_read(image, address, &file, sizeof(file)))
			return "";
		name = find_version(image, address + file.vn_aux, number);
	} while (!name && file.vn_next);
	return name < symbols->names.length ? symbols->names.text + name : "";
}
