#include "patch/guard.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "os/kernel.h"
#include "os/memory.h"
#include "patch/encode.h"

/* Whether /proc lists the program's own mappings. An emulator may list the host's instead. */
static bool are_mappings_true(void)
{
	size_t page = luge_page_bytes();
	char *pair = luge_memory_map(2 * page);
	uintptr_t low = (uintptr_t)pair;
	struct luge_mapping mappings[2];
	bool are_true;

	if (!pair)
		return true;
	are_true = luge_memory_protect(low, page, PROT_READ) < 0 ||
		   luge_memory_protect(low + page, page, PROT_READ | PROT_EXEC) < 0 ||
		   (luge_mappings_list(low, low + 2 * page, mappings, 2) == 2 &&
		    mappings[1].protection & PROT_EXEC);
	luge_memory_unmap(pair, 2 * page);
	return are_true;
}

static int list_segment(struct luge_guard *guard, size_t *count, const struct luge_image *image,
			const ElfW(Phdr) * segment)
{
	uintptr_t start = image->load_bias + segment->p_vaddr;
	struct luge_mapping whole = {
		.low = (uintptr_t)luge_align_down(start, luge_page_bytes()),
		.high = (uintptr_t)luge_align_up(start + segment->p_filesz, luge_page_bytes()),
		.protection = PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0),
	};
	size_t room = LUGE_COUNT_OF(guard->mappings) - *count;
	int listed = luge_mappings_list(whole.low, whole.high, guard->mappings + *count, room);

	if (listed == -E2BIG || !room)
		return -E2BIG;
	/* The check reads /proc again, so make it only if the listing looks wrong. */
	if (listed > 0 && !(guard->mappings[*count].protection & PROT_EXEC) && !are_mappings_true())
		listed = 0;
	/* Without /proc, the pages are taken to be as the loader left them. */
	if (listed <= 0)
		guard->mappings[*count] = whole;
	*count += (size_t)LUGE_MAX(listed, 1);
	return 0;
}

static void add_unlisted_protection(struct luge_mapping *mappings, size_t count,
				    const struct luge_image *image)
{
	const ElfW(Phdr) *segment = luge_image_segment(image, PT_GNU_PROPERTY);
	const uint8_t *properties =
		segment ? luge_image_bytes(image, segment->p_vaddr, segment->p_filesz, 0) : NULL;
	int unlisted = properties ? luge_code_protection(properties, segment->p_filesz,
							 getauxval(AT_HWCAP2))
				  : 0;

	for (size_t i = 0; i < count; i++)
		mappings[i].protection |= mappings[i].protection & PROT_EXEC ? unlisted : 0;
}

static int protect(const struct luge_mapping *mapping, int added)
{
	return luge_memory_protect(mapping->low, mapping->high - mapping->low,
				   mapping->protection | added);
}

int luge_guard_open(struct luge_guard *guard, const struct luge_image *image)
{
	size_t count = 0;
	int error = 0;

	/* List every segment before changing any, since two segments can share a page. */
	for (size_t i = 0; i < image->segment_count && !error; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_filesz)
			error = list_segment(guard, &count, image, segment);
	}
	add_unlisted_protection(guard->mappings, count, image);
	for (guard->count = 0; guard->count < count && !error; guard->count++)
		error = protect(&guard->mappings[guard->count], PROT_READ | PROT_WRITE);
	if (error)
		luge_guard_close(guard);
	return error;
}

void luge_guard_close(struct luge_guard *guard)
{
	while (guard->count)
		protect(&guard->mappings[--guard->count], 0);
}
