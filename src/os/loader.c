#include "os/loader.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/macros.h"
#include "elf/relocations.h"
#include "os/imports.h"
#include "os/machine.h"
#include "os/memory.h"
#include "os/peek.h"

/* glibc's struct dl_find_object, which older headers lack. */
struct answer {
	unsigned long long flags;
	uintptr_t start, end, link_map, unwind_table;
	unsigned unwind_entries;
	unsigned long long reserved[7];
};

#ifdef DLFO_EH_SEGMENT_TYPE
_Static_assert(sizeof(struct answer) >= sizeof(struct dl_find_object) &&
		       offsetof(struct answer, unwind_table) ==
			       offsetof(struct dl_find_object, dlfo_eh_frame),
	       "glibc fills it in");
#endif

LUGE_IF_PRESENT int find_object(uintptr_t address,
				struct answer *answer) __asm__("_dl_find_object");

bool luge_loader_can_find(void)
{
	return find_object;
}

bool luge_loader_find(uintptr_t address, struct luge_loaded_object *object)
{
	struct answer answer = {0};

	if (find_object(address, &answer))
		return false;
	*object = (struct luge_loaded_object){answer.start, answer.end, answer.unwind_table,
					      answer.unwind_entries};
	return true;
}

/*
 * The loader fills slots in the order of their tables, and the PLT's last. Until then a slot has 0
 * or a link-time address. A weak symbol's may stay 0.
 */
static bool is_last_slot_filled(const struct luge_image *image)
{
	struct luge_relocations relocations = luge_relocations_of(image);
	struct luge_relocation relocation;
	const uintptr_t *last = NULL;
	bool has_plt = false;

	while (luge_relocations_next(&relocations, &relocation)) {
		bool is_for_plt = relocation.type == LUGE_RELOCATION_PLT_SLOT;

		if (ELF32_ST_BIND(relocation.symbol.st_info) == STB_WEAK)
			continue;
		has_plt |= is_for_plt;
		if (is_for_plt || (!has_plt && relocation.type == LUGE_RELOCATION_GOT_SLOT &&
				   ELF32_ST_TYPE(relocation.symbol.st_info) == STT_FUNC))
			last = (const void *)luge_image_code_at(image, relocation.address);
	}
	return !last || luge_is_readable(__atomic_load_n(last, __ATOMIC_RELAXED));
}

static bool has_text_relocations(const struct luge_image *image)
{
	return luge_image_dynamic_value(image, DT_FLAGS) & DF_TEXTREL;
}

/*
 * The loader's last step is to protect some pages. But an object need have none, and a program
 * that hooks imports may have made them writable again. Then it is enough that the slots, which the
 * agent reads, are filled, unless the loader has yet to protect the code, which the agent writes.
 */
static bool looks_relocated(const struct luge_image *image)
{
	struct luge_range pages = luge_imports_protected_pages(image);

	if (pages.bytes && luge_memory_touch(luge_image_code_at(image, pages.address)) == -EFAULT)
		return true;
	return !(pages.bytes && has_text_relocations(image)) && is_last_slot_filled(image);
}

bool luge_loader_has_relocated(const struct luge_image *image)
{
	const ElfW(Phdr) *first = luge_image_segment(image, PT_LOAD);
	struct luge_loaded_object object;

	if (!first)
		return false;
	if (!luge_loader_can_find())
		return looks_relocated(image);
	return luge_loader_find(image->load_bias + first->p_vaddr, &object);
}
