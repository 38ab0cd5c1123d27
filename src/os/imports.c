#include "os/imports.h"

#include <string.h>
#include <sys/mman.h>

#include "elf/relocations.h"
#include "os/memory.h"

/* The loader makes only the whole pages of the PT_GNU_RELRO segment read-only. */
struct luge_range luge_imports_protected_pages(const struct luge_image *image)
{
	const ElfW(Phdr) *relro = luge_image_segment(image, PT_GNU_RELRO);
	uint64_t start, end;

	if (!relro)
		return (struct luge_range){0};
	start = luge_align_down(relro->p_vaddr, luge_page_bytes());
	end = luge_align_down(relro->p_vaddr + relro->p_memsz, luge_page_bytes());
	return (struct luge_range){start, end - start};
}

static int store(const struct luge_image *image, uint64_t address, void *value)
{
	void *_Atomic *entry = (void *)luge_image_code_at(image, address);
	uintptr_t page = (uintptr_t)luge_align_down((uintptr_t)entry, luge_page_bytes());
	struct luge_range protected = luge_imports_protected_pages(image);
	bool was_protected = address - protected.address < protected.bytes;
	int error = was_protected
			    ? luge_memory_protect(page, luge_page_bytes(), PROT_READ | PROT_WRITE)
			    : 0;

	if (error)
		return error;
	*entry = value;
	return was_protected ? luge_memory_protect(page, luge_page_bytes(), PROT_READ) : 0;
}

int luge_imports_rebind(const struct luge_image *image, luge_import_chooser *choose, void *context)
{
	struct luge_relocations relocations = luge_relocations_of(image);
	struct luge_relocation relocation;
	int error = 0;

	while (!error && luge_relocations_next(&relocations, &relocation)) {
		void *current, *chosen;

		if (relocation.symbol.st_shndx != SHN_UNDEF)
			continue;
		memcpy((void *)&current, luge_image_code_at(image, relocation.address),
		       sizeof(current));
		chosen = choose(relocation.name, current, context);
		if (chosen != current)
			error = store(image, relocation.address, chosen);
	}
	return error;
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
