#include "features/libcalls/redirect.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "features/libcalls/sites.h"
#include "features/libcalls/stubs.h"
#include "os/heap.h"
#include "os/memory.h"
#include "patch/guard.h"
#include "record/config.h"

#define LEAST_SEARCH_STEP_BYTES LUGE_MIB

struct moved_site {
	uint8_t *field;
	uint32_t word; /* what is there now */
};

struct shadow {
	struct shadow *next;
	const void *segments; /* of its object */
	uintptr_t lowest_slot;
	uintptr_t highest_slot;
	uint8_t *pages;
	size_t bytes;
	intptr_t distance;       /* from a slot to its place in the pages */
	struct luge_bytes moved; /* in an attached agent: an array of struct moved_site */
};

struct sites {
	const struct luge_site *items;
	size_t count;
};

static struct luge_heap heap;
static struct shadow *shadows;

void luge_redirect_init(void)
{
	luge_heap_init(&heap);
}

static struct shadow **link_to(const void *segments)
{
	struct shadow **link = &shadows;

	while (*link && (*link)->segments != segments)
		link = &(*link)->next;
	return link;
}

static void destroy(struct shadow *shadow)
{
	luge_stubs_release(shadow->lowest_slot, shadow->highest_slot);
	if (shadow->pages)
		luge_memory_unmap(shadow->pages, shadow->bytes);
	luge_bytes_release(&shadow->moved);
	luge_release(&heap.allocator, shadow, sizeof(*shadow));
}

static struct luge_addresses addresses_of(struct sites sites)
{
	struct luge_addresses code = {UINTPTR_MAX, 0};

	for (size_t i = 0; i < sites.count; i++) {
		code.low = LUGE_MIN(code.low, (uintptr_t)sites.items[i].field);
		code.high = LUGE_MAX(code.high, (uintptr_t)sites.items[i].field + sizeof(uint32_t));
	}
	return code;
}

static uintptr_t step_for(struct sites sites)
{
	uintptr_t step = luge_page_bytes();

	for (size_t i = 0; i < sites.count; i++)
		step = LUGE_MAX(step, luge_site_step_bytes(&sites.items[i]));
	return step;
}

/* The kernel's own choice is near most libraries, and leaves no hole in the address space. */
static void *map_pages(struct sites sites, uintptr_t origin, size_t bytes)
{
	struct luge_addresses code = addresses_of(sites);
	uintptr_t step = step_for(sites);
	void *pages = luge_memory_map(bytes);

	if (!pages || (((uintptr_t)pages - origin) % step == 0 &&
		       luge_nearby_reaches(code, (uintptr_t)pages, bytes)))
		return pages;
	luge_memory_unmap(pages, bytes);
	return luge_nearby_map(code, bytes, origin, LUGE_MAX(step, LEAST_SEARCH_STEP_BYTES));
}

static int fill(struct shadow *shadow, struct sites sites)
{
	uintptr_t origin = luge_align_down(shadow->lowest_slot, luge_page_bytes());

	shadow->bytes =
		luge_align_up(shadow->highest_slot + sizeof(void *) - origin, luge_page_bytes());
	shadow->pages = map_pages(sites, origin, shadow->bytes);
	if (!shadow->pages)
		return -ENOMEM;
	shadow->distance = (intptr_t)((uintptr_t)shadow->pages - origin);
	for (size_t i = 0; i < sites.count; i++) {
		const struct luge_import *import = sites.items[i].import;
		const void **place = (void *)(shadow->pages + ((uintptr_t)import->slot - origin));

		if (!*place)
			*place = luge_stub_for(import);
		if (!*place)
			return -ENOSPC;
	}
	/* If this fails, the pages still serve. */
	luge_memory_protect((uintptr_t)shadow->pages, shadow->bytes, PROT_READ);
	return 0;
}

/* Whether a shadow that was made for an earlier load of the same file serves these sites. */
static bool serves(const struct shadow *shadow, struct sites sites)
{
	if ((uintptr_t)shadow->distance % step_for(sites) ||
	    !luge_nearby_reaches(addresses_of(sites), (uintptr_t)shadow->pages, shadow->bytes))
		return false;
	for (size_t i = 0; i < sites.count; i++) {
		const struct luge_import *import = sites.items[i].import;
		uintptr_t slot = (uintptr_t)import->slot;

		if (slot < shadow->lowest_slot || slot > shadow->highest_slot ||
		    *(const void **)(slot + (uintptr_t)shadow->distance) != luge_stub_for(import))
			return false;
	}
	return true;
}

/* A thread runs either the old instruction or the new one, and both reach the function. */
static void move_site(uint8_t *field, intptr_t distance)
{
	luge_site_move(&(struct luge_site){.field = field}, distance);
	luge_memory_flush_code(field, field + sizeof(uint32_t));
}

static int move_sites(const struct luge_image *image, struct sites sites, struct shadow *shadow)
{
	struct moved_site *moved = NULL;
	struct luge_guard guard;
	int error;

	if (luge_config.is_attached) {
		shadow->moved.size = 0;
		moved = luge_bytes_extend(&shadow->moved, sites.count * sizeof(*moved));
		if (!moved)
			return -ENOMEM;
	}
	error = luge_guard_open(&guard, image);
	if (error) {
		shadow->moved.size = 0;
		return error;
	}
	for (size_t i = 0; i < sites.count; i++) {
		move_site(sites.items[i].field, shadow->distance);
		if (moved) {
			moved[i].field = sites.items[i].field;
			memcpy(&moved[i].word, moved[i].field, sizeof(moved[i].word));
		}
	}
	luge_guard_close(&guard);
	return 0;
}

static int redirect(const struct luge_image *image, const struct luge_imports *imports,
		    struct sites sites)
{
	struct shadow *shadow = *link_to(image->segments);
	int error;

	/* The file is back at the same address, or else a debugger has made it look so. */
	if (shadow && serves(shadow, sites))
		return move_sites(image, sites, shadow);
	shadow = luge_allocate(&heap.allocator, sizeof(*shadow));
	if (!shadow)
		return -ENOMEM;
	*shadow = (struct shadow){.next = shadows,
				  .segments = image->segments,
				  .lowest_slot = imports->lowest_slot,
				  .highest_slot = imports->highest_slot,
				  .moved.allocator = &heap.allocator};
	shadows = shadow;
	error = fill(shadow, sites);
	/* The system calls between the two order the stubs and the shadow before the code. */
	return error ? error : move_sites(image, sites, shadow);
}

int luge_redirect_object(const struct luge_image *image, const struct luge_elf_file *file,
			 const uint8_t **changed)
{
	static struct luge_imports imports; /* too large for a thread's smallest stack */
	struct luge_site_search search = {image, &imports, {.allocator = &heap.allocator}};
	struct sites sites;
	int error = 0;

	luge_libcall_imports_find(&imports, image);
	if (!imports.count)
		return 0;
	luge_sites_find(&search, file);
	sites = (struct sites){(const void *)search.found.data,
			       search.found.size / sizeof(struct luge_site)};
	if (search.found.failed)
		error = -ENOMEM;
	else if (sites.count)
		error = redirect(image, &imports, sites);
	if (sites.count && !error)
		*changed = sites.items[0].field;
	luge_bytes_release(&search.found);
	return error;
}

int luge_redirect_restore(const struct luge_image *image)
{
	struct shadow *shadow = *link_to(image->segments);
	const struct moved_site *moved = shadow ? (const void *)shadow->moved.data : NULL;
	struct luge_guard guard;
	int error;

	if (!moved || !shadow->moved.size)
		return 0;
	error = luge_guard_open(&guard, image);
	if (error)
		return error;
	for (size_t i = 0; i < shadow->moved.size / sizeof(*moved); i++) {
		if (!memcmp(moved[i].field, &moved[i].word, sizeof(moved[i].word)))
			move_site(moved[i].field, -shadow->distance);
	}
	shadow->moved.size = 0;
	luge_guard_close(&guard);
	return 0;
}

void luge_redirect_release(const void *segments)
{
	for (struct shadow **link; *(link = link_to(segments));) {
		struct shadow *shadow = *link;

		*link = shadow->next;
		destroy(shadow);
	}
}
