#include "patch/island.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "os/memory.h"
#include "patch/nearby.h"

#define SEARCH_STEP_BYTES LUGE_MIB

/* The island inside the agent, which serves the libraries that are loaded near it. */
/* Aligned so that the pointers which one sled can come to choose between share a page. */
static _Alignas(128) struct luge_island home;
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
	struct luge_addresses code = {low, high};
	struct luge_island *mapped;

	for (const struct luge_island *island = islands; island; island = island->next) {
		if (luge_nearby_reaches(code, (uintptr_t)island, sizeof(*island)))
			return island;
	}
	mapped = luge_nearby_map(code, luge_page_bytes(),
				 (uintptr_t)luge_align_down(low, luge_page_bytes()),
				 SEARCH_STEP_BYTES);
	if (mapped) {
		add(mapped, &home);
		protect(mapped, PROT_READ);
	}
	return mapped;
}

static int fill_all(const struct luge_island *model, bool varies_tails)
{
	for (struct luge_island *island = islands; island; island = island->next) {
		int error = protect(island, PROT_READ | PROT_WRITE);

		if (error)
			return error;
		for (size_t id = 0; id < LUGE_TRAMPOLINE_LIMIT; id++) {
			bool varies = varies_tails && (id == LUGE_TRAMPOLINE_TAIL_OUT ||
						       id == LUGE_TRAMPOLINE_TAIL_INTO);

			__atomic_store_n(
				&island->trampolines[id],
				model->trampolines[varies ? LUGE_TRAMPOLINE_TAIL_VARIES : id],
				__ATOMIC_RELAXED);
		}
		protect(island, PROT_READ);
	}
	return 0;
}

int luge_islands_replace(const struct luge_island *model)
{
	int error = fill_all(model, tails_vary);

	luge_memory_publish_code();
	return error;
}

int luge_islands_vary_tails(void)
{
	int error = tails_vary ? 0 : fill_all(&home, true);

	tails_vary = !error;
	return error;
}

bool luge_islands_tails_vary(void)
{
	return tails_vary;
}
