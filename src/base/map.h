/* A hash table from 64-bit keys to 32-bit values. Zero it and set the allocator to begin. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/allocator.h"

struct luge_map_entry {
	uint64_t key;
	uint32_t value;
	bool used;
};

struct luge_map {
	struct luge_allocator *allocator;
	struct luge_map_entry *entries;
	size_t count;
	unsigned bits; /* there are 2^bits entries */
};

/* Returns the key's value, or NULL. The pointer lasts until the next insertion. */
uint32_t *luge_map_find(const struct luge_map *map, uint64_t key);

/* The same, but a missing key is added with the value 0. Returns NULL when out of memory. */
uint32_t *luge_map_insert(struct luge_map *map, uint64_t key);

/* Empties the map, which stays usable. */
void luge_map_release(struct luge_map *map);
