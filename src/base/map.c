#include "base/map.h"

#include "base/macros.h"

enum {
	INITIAL_BITS = 4
};

static size_t capacity(const struct luge_map *map)
{
	return map->entries ? (size_t)1 << map->bits : 0;
}

/* The key's entry, or the free one where it belongs. The table is never full. */
static struct luge_map_entry *probe(const struct luge_map *map, uint64_t key)
{
	size_t index = (size_t)luge_hash(key, map->bits);

	while (map->entries[index].used && map->entries[index].key != key)
		index = (index + 1) & (capacity(map) - 1);
	return &map->entries[index];
}

static bool grow(struct luge_map *map)
{
	struct luge_map grown = *map;

	grown.bits = map->entries ? map->bits + 1 : INITIAL_BITS;
	grown.entries = luge_allocate(map->allocator, sizeof(*grown.entries) << grown.bits);
	if (!grown.entries)
		return false;
	for (size_t i = 0; i < capacity(map); i++) {
		if (map->entries[i].used)
			*probe(&grown, map->entries[i].key) = map->entries[i];
	}
	luge_map_release(map);
	*map = grown;
	return true;
}

uint32_t *luge_map_find(const struct luge_map *map, uint64_t key)
{
	struct luge_map_entry *entry = map->entries ? probe(map, key) : NULL;

	return entry && entry->used ? &entry->value : NULL;
}

uint32_t *luge_map_insert(struct luge_map *map, uint64_t key)
{
	uint32_t *value = luge_map_find(map, key);
	struct luge_map_entry *entry;

	if (value)
		return value;
	if ((!map->entries || 2 * map->count >= capacity(map)) && !grow(map))
		return NULL;
	entry = probe(map, key);
	*entry = (struct luge_map_entry){.key = key, .used = true};
	map->count++;
	return &entry->value;
}

void luge_map_release(struct luge_map *map)
{
	luge_release(map->allocator, map->entries, capacity(map) * sizeof(*map->entries));
	*map = (struct luge_map){.allocator = map->allocator};
}
