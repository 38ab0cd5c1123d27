#include "patch/island.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "os/memory.h"
#include "patch/sled.h"

#define SEARCH_STEP_BYTES LUGE_MIB

/* The island inside the agent, which serves the libraries that are loaded near it. */
static struct luge_island home;
static struct luge_island *islands;
static bool tails_vary;

static void add(struct luge_island *island, const struct luge_island *model)
{
	*island = *model;
	island->next = islands;
	islands = island;
}

/* The home island shares its page with other data, and stays writable. */
static int protect(const struct luge_island *island, int protection)
{
	if (island == &home)
		return 0;
	return luge_memory_protect((uintptr_t)island, sizeof(*island), protection);
}

static bool reaches(uintptr_t island, uintptr_t low, uintptr_t high)
{
	return LUGE_MAX(island + sizeof(home), high) - LUGE_MIN(island, low) <
	       luge_sled_reach_bytes;
}

static struct luge_island *map_near(uintptr_t low, uintptr_t high)
{
	uintptr_t page = luge_page_bytes();
	uintptr_t below = (uintptr_t)luge_align_down(low, page);
	uintptr_t above = (uintptr_t)luge_align_down(low + luge_sled_reach_bytes, page) - page;
	void *pages = NULL;

	/*
	 * Search below the code first, then down from far above: a heap grows up from an
	 * executable.
	 */
	while (!pages && below > SEARCH_STEP_BYTES &&
	       reaches(below - SEARCH_STEP_BYTES, low, high)) {
		below -= SEARCH_STEP_BYTES;
		pages = luge_memory_map_at(below, page);
	}
	for (; !pages && above > high; above -= SEARCH_STEP_BYTES)
		pages = luge_memory_map_at(above, page);
	return pages;
}

void luge_islands_init(const struct luge_island *model)
{
	add(&home, model);
}

const struct luge_island *luge_island_home(void)
{
	return &home;
}

const struct luge_island *luge_island_near(uintptr_t low, uintptr_t high)
{
	struct luge_island *mapped;

	for (const struct luge_island *island = islands; island; island = island->next) {
		if (reaches((uintptr_t)island, low, high))
			return island;
	}
	mapped = map_near(low, high);
	if (mapped) {
		add(mapped, &home);
		protect(mapped, PROT_READ);
	}
	return mapped;
}

int luge_islands_vary_tails(void)
{
	for (struct luge_island *island = islands; island && !tails_vary; island = island->next) {
		int error = protect(island, PROT_READ | PROT_WRITE);

		if (error)
			return error;
		for (size_t id = LUGE_TRAMPOLINE_TAIL_OUT; id <= LUGE_TRAMPOLINE_TAIL_INTO; id++)
			__atomic_store_n(&island->trampolines[id],
					 island->trampolines[LUGE_TRAMPOLINE_TAIL_VARIES],
					 __ATOMIC_RELAXED);
		protect(island, PROT_READ);
	}
	tails_vary = true;
	return 0;
}

bool luge_islands_tails_vary(void)
{
	return tails_vary;
}
