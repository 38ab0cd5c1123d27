#include "cache.h"

#include <stdbool.h>
#include <stdlib.h>

enum {
	SLOTS = 256,
	LOOKUPS_PER_REBUILD = 400,
	PRICE_STEPS = 2000,
};

struct slot {
	bool used;
	uint32_t item;
	uint32_t price;
};

struct cache {
	unsigned lookups;
	struct slot slots[SLOTS];
};

/* Stands in for the work that is worth caching: a few microseconds of it. */
static uint32_t compute_price(uint32_t item)
{
	uint32_t state = item + 1;

	for (int i = 0; i < PRICE_STEPS; i++) {
		state ^= state << 13;
		state ^= state >> 17;
		state ^= state << 5;
	}
	return state % 10000;
}

static void fill_slot(struct slot *slot, uint32_t item)
{
	*slot = (struct slot){.used = true, .item = item, .price = compute_price(item)};
}

/* The latency spike: one unlucky lookup pays for refreshing every price. */
static void cache_rebuild(struct cache *cache)
{
	for (int i = 0; i < SLOTS; i++) {
		if (cache->slots[i].used)
			fill_slot(&cache->slots[i], cache->slots[i].item);
	}
}

struct cache *cache_create(void)
{
	return calloc(1, sizeof(struct cache));
}

void cache_destroy(struct cache *cache)
{
	free(cache);
}

uint32_t cache_lookup(struct cache *cache, uint32_t item)
{
	struct slot *slot = &cache->slots[item % SLOTS];

	if (++cache->lookups % LOOKUPS_PER_REBUILD == 0)
		cache_rebuild(cache);
	if (!slot->used || slot->item != item)
		fill_slot(slot, item);
	return slot->price;
}
