#include "features/backtrace/finder.h"

#include <stdatomic.h>
#include <string.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "os/machine.h"
#include "os/memory.h"
#include "os/peek.h"

#define MAX_OBJECTS 16384

/*
 * An entry is only a hint. The agent learns of a dlclose() at its next scan, and by then anything
 * may be mapped there. A walk may also read an entry while it is being replaced. `check` tells
 * both.
 */
struct entry {
	_Atomic uintptr_t start;
	_Atomic uintptr_t end; /* 0 when the entry is free */
	_Atomic uint64_t check;
};

static struct entry *entries;
static atomic_size_t used; /* stored after `entries` */

struct luge_image luge_finder_image(uintptr_t start)
{
	const ElfW(Ehdr) *header = (const void *)start;
	struct luge_image image = {0};
	const ElfW(Phdr) * first;

	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff > luge_page_bytes() ||
	    header->e_phnum * sizeof(*first) > luge_page_bytes() - header->e_phoff)
		return image;
	image.segments = (const void *)(start + header->e_phoff);
	image.segment_count = header->e_phnum;
	first = luge_image_segment(&image, PT_LOAD);
	if (!first || first->p_offset)
		return (struct luge_image){0};
	image.load_bias = start - first->p_vaddr;
	return image;
}

static uint64_t check_of(const struct luge_image *image)
{
	return luge_hash_bytes(image->load_bias, image->segments,
			       image->segment_count * sizeof(*image->segments));
}

static struct luge_loaded_object object_of(const struct luge_image *image)
{
	struct luge_loaded_object object = {.start = UINTPTR_MAX};

	for (size_t i = 0; i < image->segment_count; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		uintptr_t address = image->load_bias + segment->p_vaddr;

		if (segment->p_type == PT_LOAD) {
			object.start = LUGE_MIN(object.start, address);
			object.end = LUGE_MAX(object.end, address + segment->p_memsz);
		} else if (segment->p_type == LUGE_UNWIND_SEGMENT) {
			object.unwind_table = address;
			object.unwind_entries = segment->p_memsz / LUGE_UNWIND_ENTRY_BYTES;
		}
	}
	object.start = (uintptr_t)luge_align_down(object.start, luge_page_bytes());
	return object;
}

bool luge_finder_find(uintptr_t address, struct luge_loaded_object *object)
{
	if (luge_loader_can_find())
		return luge_loader_find(address, object);
	for (size_t i = 0, count = used; i < count; i++) {
		uintptr_t start = entries[i].start;
		struct luge_image image;

		if (address < start || address >= entries[i].end || !luge_is_readable(start))
			continue;
		image = luge_finder_image(start);
		if (image.segments && check_of(&image) == entries[i].check) {
			*object = object_of(&image);
			return true;
		}
	}
	return false;
}

bool luge_finder_add(const struct luge_image *image)
{
	struct luge_loaded_object object;
	size_t i = 0;

	if (luge_loader_can_find())
		return true;
	if (!entries)
		entries = luge_memory_map(MAX_OBJECTS * sizeof(*entries));
	/* The same file may be back at the same address. */
	luge_finder_remove(image->segments);
	while (i < used && entries[i].end)
		i++;
	if (!entries || i == MAX_OBJECTS)
		return false;
	object = object_of(image);
	entries[i].start = object.start;
	entries[i].check = check_of(image);
	entries[i].end = object.end;
	if (i == used)
		used++;
	return true;
}

void luge_finder_remove(const void *segments)
{
	for (size_t i = 0; i < used; i++) {
		if (entries[i].start <= (uintptr_t)segments && (uintptr_t)segments < entries[i].end)
			entries[i].end = 0;
	}
}
