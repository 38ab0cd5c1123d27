#include "features/libcalls/imports.h"

#include <link.h>
#include <string.h>

#include "base/bytes.h"
#include "elf/relocations.h"
#include "os/libc.h"
#include "os/machine.h"

#define LIBC_VERSION_PREFIX "GLIBC_"
#define THREAD_NAME_PREFIX "pthread_"

enum {
	NAME_BITS = 9,
	NAME_PLACES = 1 << NAME_BITS,
};

_Static_assert(LUGE_LIBCALL_COUNT < UINT8_MAX, "an index fits a byte, and leaves places free");

/* A hash table of the chosen names. A place holds an index plus 1, or 0. */
static uint8_t places[NAME_PLACES];

/* The place that has the name, or else the free one where it belongs. */
static uint8_t *place_of(const char *name)
{
	size_t at = luge_hash(luge_hash_bytes(0, name, strlen(name)), NAME_BITS);

	while (places[at] && strcmp(luge_libcalls[places[at] - 1].name, name) != 0)
		at = (at + 1) % NAME_PLACES;
	return &places[at];
}

void luge_libcall_imports_init(const struct luge_libcall_choice *choice)
{
	for (size_t i = 0; i < LUGE_LIBCALL_COUNT; i++) {
		if (choice->is_chosen[i])
			*place_of(luge_libcalls[i].name) = (uint8_t)(i + 1);
	}
}

static bool is_exempt(const struct luge_image *image)
{
	return luge_libc_is(image) || luge_image_contains(image, (void *)_r_debug.r_brk) ||
	       luge_image_contains(image, (const void *)is_exempt);
}

/*
 * A program may have a send() or a pause() of its own, with any arguments. The version shows that
 * the C library's was meant. The allocator's names mean the same whichever library has them. Before
 * glibc 2.34, libraries such as libstdc++ used libpthread's without linking it, so with no version.
 */
static bool means_libc(const struct luge_dynamic_symbols *symbols,
		       const struct luge_relocation *relocation)
{
	return luge_libc_is_allocator(relocation->name) ||
	       !strncmp(relocation->name, THREAD_NAME_PREFIX, strlen(THREAD_NAME_PREFIX)) ||
	       !strncmp(luge_needed_version(symbols, relocation->symbol_index), LIBC_VERSION_PREFIX,
			strlen(LIBC_VERSION_PREFIX));
}

/*
 * An executable at a fixed address that takes a function's address gives every object its own PLT
 * entry for that. A call through such a pointer is recorded there, and must not be recorded twice.
 */
static bool is_plt_entry(const void *function)
{
	struct luge_image image = luge_image_at(function);
	struct luge_relocations relocations;
	struct luge_relocation relocation;

	if (!image.segments || luge_libc_is(&image))
		return false;
	relocations = luge_relocations_of(&image);
	while (luge_relocations_next(&relocations, &relocation)) {
		if (relocation.symbol.st_shndx == SHN_UNDEF &&
		    luge_image_code_at(&image, relocation.symbol.st_value) == function)
			return true;
	}
	return false;
}

static void add(struct luge_imports *imports, struct luge_import import)
{
	if (!import.is_for_plt && (!*import.slot || is_plt_entry(*import.slot)))
		return;
	imports->items[imports->count++] = import;
	imports->lowest_slot = LUGE_MIN(imports->lowest_slot, (uintptr_t)import.slot);
	imports->highest_slot = LUGE_MAX(imports->highest_slot, (uintptr_t)import.slot);
	imports->are_only_for_plt &= import.is_for_plt;
}

void luge_libcall_imports_find(struct luge_imports *imports, const struct luge_image *image)
{
	struct luge_relocations relocations;
	struct luge_relocation relocation;

	imports->count = imports->highest_slot = 0;
	imports->lowest_slot = UINTPTR_MAX;
	imports->are_only_for_plt = true;
	if (is_exempt(image))
		return;
	relocations = luge_relocations_of(image);
	while (imports->count < LUGE_IMPORTS_MAX &&
	       luge_relocations_next(&relocations, &relocation)) {
		bool is_for_plt = relocation.type == LUGE_RELOCATION_PLT_SLOT;
		void *const *slot = (void *)luge_image_code_at(image, relocation.address);
		unsigned place;

		if ((!is_for_plt && relocation.type != LUGE_RELOCATION_GOT_SLOT) ||
		    relocation.symbol.st_shndx != SHN_UNDEF)
			continue;
		place = *place_of(relocation.name);
		if (place && means_libc(&relocations.symbols, &relocation))
			add(imports, (struct luge_import){slot, place - 1, is_for_plt});
	}
}

const struct luge_import *luge_libcall_import_at(const struct luge_imports *imports,
						 uintptr_t address)
{
	if (address < imports->lowest_slot || address > imports->highest_slot)
		return NULL;
	for (size_t i = 0; i < imports->count; i++) {
		if ((uintptr_t)imports->items[i].slot == address)
			return &imports->items[i];
	}
	return NULL;
}
