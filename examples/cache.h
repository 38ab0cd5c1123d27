/* A cache of prices by item number. Each one belongs to a single thread. */
#pragma once

#include <stdint.h>

struct cache;

/* Returns NULL when out of memory. */
struct cache *cache_create(void);
void cache_destroy(struct cache *cache);

uint32_t cache_lookup(struct cache *cache, uint32_t item);
