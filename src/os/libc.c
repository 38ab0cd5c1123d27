#include "os/libc.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>

#include "elf/symbols.h"
#include "os/imports.h"

/* In a symbol's version index: only programs that were linked against that version get it. */
#define VERSION_HIDDEN 0x8000

static struct luge_image libc;
static struct luge_symbols symbols;
static const ElfW(Versym) * versions;

static void *address_of(const ElfW(Sym) * symbol)
{
	void *address = luge_image_code_at(&libc, symbol->st_value);

	switch (ELF32_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
		return address;
	case STT_GNU_IFUNC:
		/* An ifunc resolver takes AT_HWCAP on Arm, and ignores it on x86-64. */
		return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
	default:
		return NULL;
	}
}

/* dlsym() would need a handle, and dlopen() can run constructors too early. */
void *luge_libc_function(const char *name)
{
	for (size_t i = 0; i < symbols.count; i++) {
		const ElfW(Sym) *symbol = (const ElfW(Sym) *)(const void *)symbols.entries + i;
		const char *found = symbols.names + symbol->st_name;

		if (found[0] == name[0] && symbol->st_shndx != SHN_UNDEF &&
		    !(versions && (versions[i] & VERSION_HIDDEN)) && !strcmp(found, name))
			return address_of(symbol);
	}
	return NULL;
}

bool luge_libc_is_interposed(const char *name)
{
	return dlsym(RTLD_DEFAULT, name) != luge_libc_function(name);
}

bool luge_libc_is(const struct luge_image *image)
{
	return image->segments == libc.segments;
}

bool luge_libc_is_allocator(const char *name)
{
	static const char *const names[] = {"malloc",   "calloc",        "realloc",       "free",
					    "memalign", "aligned_alloc", "posix_memalign"};

	for (size_t i = 0; i < LUGE_COUNT_OF(names); i++) {
		if (!strcmp(name, names[i]))
			return true;
	}
	return false;
}

static void *choose_libc(const char *name, void *current, void *context)
{
	void *own;

	(void)context;
	if (!current || luge_image_contains(&libc, current) || luge_libc_is_allocator(name))
		return current;
	own = luge_libc_function(name);
	return own ? own : current;
}

void luge_libc_init(void)
{
	struct luge_image agent = luge_image_at((const void *)luge_libc_init);
	uint64_t table;

	libc = luge_image_at(gnu_get_libc_version());
	symbols = luge_symbols_dynamic(&libc);
	table = luge_image_dynamic_address(&libc, DT_VERSYM);
	if (table)
		versions = (const void *)luge_image_bytes(&libc, table,
							  symbols.count * sizeof(*versions), 0);
	/* On failure the agent still works, but calls libc through the interposers. */
	luge_imports_rebind(&agent, choose_libc, NULL);
}
