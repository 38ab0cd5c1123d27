#include "base/map.h"

enum {
	INITIAL_BITS = 4
};

static size_t capacity(const struct luge_map *map)
{
	return map->entries ? (size_t)1 << map->bits : 0;
}

static bool reserve(struct luge_map *map, size_t count)
{
	struct luge_map grown = *map;

	if (2 * count <= capacity(map))
		return true;
	for (grown.bits = INITIAL_BITS; (size_t)1 << (grown.bits - 1) < count;)
		grown.bits++;
	grown.entries = luge_allocate(map->allocator, sizeof(*grown.entries) << grown.bits);
	if (!grown.entries)
		return false;
	for (size_t i = 0; i < capacity(map); i++) {
		if (map->entries[i].used)
			*luge_map_probe(&grown, map->entries[i].key) = map->entries[i];
	}
	luge_map_release(map);
	*map = grown;
	return true;
}

uint32_t *luge_map_insert(struct luge_map *map, uint64_t key)
{
	uint32_t *value = luge_map_find(map, key);
	struct luge_map_entry *entry;

	if (value)
		return value;
	if (!reserve(map, map->count + 1))
		return NULL;
	entry = luge_map_probe(map, key);
	*entry = (struct luge_map_entry){.key = key, .used = true};
	map->count++;
	return &entry->value;
}

void luge_map_release(struct luge_map *map)
{
	luge_release(map->allocator, map->entries, capacity(map) * sizeof(*map->entries));
	*map = (struct luge_map){.allocator = map->allocator};
}
