/* A hash table from 64-bit keys to 32-bit values. Zero it and set the allocator to begin. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/allocator.h"
#include "base/macros.h"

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

/* The key's entry, or the free one where it belongs. The map has entries, and is never full. */
static inline struct luge_map_entry *luge_map_probe(const struct luge_map *map, uint64_t key)
{
	size_t index = (size_t)luge_hash(key, map->bits);

	while (LUGE_UNLIKELY(map->entries[index].key != key) && map->entries[index].used)
		index = (index + 1) & (((size_t)1 << map->bits) - 1);
	return &map->entries[index];
}

/* Returns the key's value, or NULL. The pointer lasts until the next insertion. */
static inline uint32_t *luge_map_find(const struct luge_map *map, uint64_t key)
{
	struct luge_map_entry *entry = map->entries ? luge_map_probe(map, key) : NULL;

	return entry && entry->used ? &entry->value : NULL;
}

/* As luge_map_find(), but adds a missing key with the value 0. Returns NULL when out of memory. */
uint32_t *luge_map_insert(struct luge_map *map, uint64_t key);

/* Empties the map, which stays usable. */
void luge_map_release(struct luge_map *map);
