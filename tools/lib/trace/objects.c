#include "lib/trace/objects.h"

#include <stdlib.h>

struct luge_object_build *luge_objects_build(struct luge_objects *objects, uint64_t key)
{
	const uint32_t *known = luge_map_find(&objects->builds_by_key, key);
	uint32_t *number;

	if (known)
		return &objects->builds.items[*known - 1];
	if (LUGE_APPEND(&objects->builds, (struct luge_object_build){0}) < 0)
		return NULL;
	number = luge_map_insert(&objects->builds_by_key, key);
	if (!number)
		return NULL;
	*number = (uint32_t)objects->builds.count;
	return &objects->builds.items[*number - 1];
}

void luge_objects_destroy(struct luge_objects *objects)
{
	if (!objects)
		return;
	for (size_t i = 0; i < objects->loads.count; i++)
		free(objects->loads.items[i].path);
	for (size_t i = 0; i < objects->builds.count; i++)
		free(objects->builds.items[i].symbols.items);
	for (size_t i = 0; i < objects->blocks.count; i++)
		free(objects->blocks.items[i]);
	free(objects->loads.items);
	free(objects->builds.items);
	free((void *)objects->blocks.items);
	luge_map_release(&objects->builds_by_key);
	free(objects);
}
