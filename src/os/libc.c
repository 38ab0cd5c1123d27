#include "os/libc.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/auxv.h>

#include "elf/symbols.h"
#include "os/imports.h"

/* In a symbol's version index: only programs that were linked against that version get it. */
#define VERSION_HIDDEN 0x8000

/* One of the objects that make up the C library. */
struct part {
	struct luge_image image;
	struct luge_symbols symbols;
	const ElfW(Versym) * versions;
};

/* Before glibc 2.34 the thread functions are apart, and libc has only stand-ins for some. */
static struct part libc, libpthread;

static struct part part_of(struct luge_image image)
{
	struct part part = {image, luge_symbols_dynamic(&image), NULL};
	uint64_t table = luge_image_dynamic_address(&image, DT_VERSYM);

	if (table)
		part.versions = (const void *)luge_image_bytes(
			&image, table, part.symbols.count * sizeof(*part.versions), 0);
	return part;
}

static void *address_of(const struct part *part, const ElfW(Sym) * symbol)
{
	void *address = luge_image_code_at(&part->image, symbol->st_value);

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
static void *function_of(const struct part *part, const char *name)
{
	const ElfW(Sym) *symbols = (const void *)part->symbols.entries;

	for (size_t i = 0; i < part->symbols.count; i++) {
		const char *found = part->symbols.names + symbols[i].st_name;

		if (found[0] == name[0] && symbols[i].st_shndx != SHN_UNDEF &&
		    !(part->versions && (part->versions[i] & VERSION_HIDDEN)) &&
		    !strcmp(found, name))
			return address_of(part, &symbols[i]);
	}
	return NULL;
}

void *luge_libc_function(const char *name)
{
	void *function = function_of(&libpthread, name);

	return function ? function : function_of(&libc, name);
}

bool luge_libc_is_interposed(const char *name)
{
	void *bound = dlsym(RTLD_DEFAULT, name);

	return bound != luge_libc_function(name) && bound != function_of(&libc, name);
}

static const char *soname_of(const struct luge_image *image)
{
	struct luge_span names = luge_dynamic_symbols_of(image).names;
	uint64_t offset = luge_image_dynamic_value(image, DT_SONAME);

	return offset < names.length ? names.text + offset : "";
}

bool luge_libc_is(const struct luge_image *image)
{
	/* The rest of what moved into libc. */
	static const char *const others[] = {"libdl.so.2", "librt.so.1", "libutil.so.1",
					     "libanl.so.1"};

	if (image->segments == libc.image.segments)
		return true;
	for (size_t i = 0; libpthread.image.segments && i < LUGE_COUNT_OF(others); i++) {
		if (!strcmp(soname_of(image), others[i]))
			return true;
	}
	return image->segments && image->segments == libpthread.image.segments;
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
	if (!current || luge_image_contains(&libc.image, current) || luge_libc_is_allocator(name))
		return current;
	own = luge_libc_function(name);
	return own ? own : current;
}

bool luge_libc_is_before(const char *version)
{
	return strverscmp(gnu_get_libc_version(), version) < 0;
}

static int note_libpthread(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);

	(void)size;
	(void)context;
	if (strcmp(soname_of(&image), "libpthread.so.0") != 0)
		return 0;
	libpthread = part_of(image);
	return 1;
}

void luge_libc_init(void)
{
	struct luge_image agent = luge_image_at((const void *)luge_libc_init);

	libc = part_of(luge_image_at(gnu_get_libc_version()));
	if (luge_libc_is_before("2.34"))
		dl_iterate_phdr(note_libpthread, NULL);
	/* On failure the agent still works, but calls libc through the interposers. */
	luge_imports_rebind(&agent, choose_libc, NULL);
}
