/* What an analysis keeps for each open call, by the lane and the depth of its items. */
#pragma once

#include "lib/reader/item.h"
#include "lib/util/array.h"

struct luge_lane {
	char *entries;
	size_t capacity;
};

/* Set the size of an entry, and zero the rest. */
struct luge_lanes {
	size_t entry_bytes;
	LUGE_ARRAY(struct luge_lane) lanes;
};

void *luge_lanes_grow(struct luge_lanes *lanes, uint32_t lane, size_t depth);
void luge_lanes_release(struct luge_lanes *lanes);

/*
 * Returns an entry, which follows those of the lesser depths, or NULL when out of memory. It is
 * zeros at first, and then as it was last left. The pointer lasts until the next call.
 */
static inline void *luge_lanes_at(struct luge_lanes *lanes, uint32_t lane, size_t depth)
{
	if (LUGE_UNLIKELY(lane >= lanes->lanes.capacity ||
			  depth >= lanes->lanes.items[lane].capacity))
		return luge_lanes_grow(lanes, lane, depth);
	return lanes->lanes.items[lane].entries + depth * lanes->entry_bytes;
}
