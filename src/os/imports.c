#include "os/imports.h"

#include <string.h>
#include <sys/mman.h>

#include "elf/symbols.h"
#include "os/memory.h"

#define SYMBOL_OF(info) (sizeof(void *) == 8 ? ELF64_R_SYM((uint64_t)(info)) : ELF32_R_SYM(info))

/* The loader makes only the whole pages of the PT_GNU_RELRO segment read-only. */
static bool is_protected(const struct luge_image *image, uint64_t address)
{
	const ElfW(Phdr) *relro = luge_image_segment(image, PT_GNU_RELRO);

	return relro && address >= relro->p_vaddr &&
	       address < luge_align_down(relro->p_vaddr + relro->p_memsz, luge_page_bytes());
}

static int store(const struct luge_image *image, uint64_t address, void *value)
{
	void *_Atomic *entry = (void *)luge_image_code_at(image, address);
	uintptr_t page = (uintptr_t)luge_align_down((uintptr_t)entry, luge_page_bytes());
	bool was_protected = is_protected(image, address);
	int error = was_protected
			    ? luge_memory_protect(page, luge_page_bytes(), PROT_READ | PROT_WRITE)
			    : 0;

	if (error)
		return error;
	*entry = value;
	return was_protected ? luge_memory_protect(page, luge_page_bytes(), PROT_READ) : 0;
}

struct rebinding {
	const struct luge_image *image;
	struct luge_symbols symbols;
	luge_import_chooser *choose;
	void *context;
};

static int rebind_one(const struct rebinding *rebinding, const ElfW(Rel) * relocation)
{
	const struct luge_symbols *symbols = &rebinding->symbols;
	size_t index = SYMBOL_OF(relocation->r_info);
	void *current, *chosen;
	ElfW(Sym) symbol;

	if (!index || index >= symbols->count)
		return 0;
	memcpy(&symbol, symbols->entries + index * sizeof(symbol), sizeof(symbol));
	if (symbol.st_shndx != SHN_UNDEF)
		return 0;
	memcpy((void *)&current, luge_image_code_at(rebinding->image, relocation->r_offset),
	       sizeof(current));
	chosen = rebinding->choose(symbols->names + symbol.st_name, current, rebinding->context);
	return chosen == current ? 0 : store(rebinding->image, relocation->r_offset, chosen);
}

/* Both forms of relocation begin with an ElfW(Rel). */
static int rebind_table(const struct rebinding *rebinding, int table_tag, int size_tag,
			size_t entry_bytes)
{
	const struct luge_image *image = rebinding->image;
	uint64_t bytes = luge_image_dynamic_value(image, size_tag);
	const uint8_t *table =
		luge_image_bytes(image, luge_image_dynamic_address(image, table_tag), bytes, 0);
	int error = 0;

	for (size_t offset = 0; table && offset < bytes && !error; offset += entry_bytes) {
		ElfW(Rel) relocation;

		memcpy(&relocation, table + offset, sizeof(relocation));
		error = rebind_one(rebinding, &relocation);
	}
	return error;
}

int luge_imports_rebind(const struct luge_image *image, luge_import_chooser *choose, void *context)
{
	struct rebinding rebinding = {image, luge_symbols_dynamic(image), choose, context};
	bool has_addends = luge_image_dynamic_value(image, DT_RELASZ);
	size_t entry_bytes = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
	int error = rebind_table(&rebinding, DT_JMPREL, DT_PLTRELSZ, entry_bytes);

	/* A library that was built with -fno-plt has its calls among the other relocations. */
	return error ? error
		     : rebind_table(&rebinding, has_addends ? DT_RELA : DT_REL,
				    has_addends ? DT_RELASZ : DT_RELSZ, entry_bytes);
}

struct redirection {
	const char *name;
	void *replacement;
};

static void *choose_by_name(const char *name, void *current, void *context)
{
	const struct redirection *redirection = context;

	return strcmp(name, redirection->name) ? current : redirection->replacement;
}

int luge_imports_redirect(const struct luge_image *image, const char *name, void *replacement)
{
	return luge_imports_rebind(image, choose_by_name, &(struct redirection){name, replacement});
}
