#include "lib/reader/lanes.h"

#include <stdlib.h>

void *luge_lanes_grow(struct luge_lanes *lanes, uint32_t number, size_t depth)
{
	struct luge_lane *lane;

	if (LUGE_TRY_RESERVE(&lanes->lanes, (size_t)number + 1) < 0)
		return NULL;
	lane = &lanes->lanes.items[number];
	if (luge_reserve(&luge_libc_allocator, (void *)&lane->entries, &lane->capacity, depth + 1,
			 lanes->entry_bytes) < 0)
		return NULL;
	return lane->entries + depth * lanes->entry_bytes;
}

void luge_lanes_release(struct luge_lanes *lanes)
{
	for (size_t i = 0; i < lanes->lanes.capacity; i++)
		free(lanes->lanes.items[i].entries);
	free(lanes->lanes.items);
	*lanes = (struct luge_lanes){.entry_bytes = lanes->entry_bytes};
}
