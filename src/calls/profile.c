#include "calls/profile.h"

#include <errno.h>

/* Small blocks grow fourfold, since the agent's heap never unmaps them. */
enum {
	FIRST_INDEX_BITS = 5,
	LARGE_INDEX_BITS = 11,
};

static size_t index_bytes(unsigned bits)
{
	return sizeof(uint32_t) << bits;
}

/* Makes room for one more path. The index is at most half full. */
static int reserve_path(struct luge_profile *sums)
{
	unsigned bits = sums->path_index_bits;
	uint32_t *index;

	if (sums->path_count < ((size_t)1 << bits) / 2)
		return 0;
	bits = bits ? bits + 1 + (bits < LARGE_INDEX_BITS) : FIRST_INDEX_BITS;
	if (luge_reserve(sums->allocator, (void *)&sums->paths, &sums->path_capacity,
			 (size_t)1 << (bits - 1), sizeof(*sums->paths)) < 0)
		return -ENOMEM;
	index = luge_allocate(sums->allocator, index_bytes(bits));
	if (!index)
		return -ENOMEM;
	luge_release(sums->allocator, sums->path_index, index_bytes(sums->path_index_bits));
	sums->path_index = index;
	sums->path_index_bits = bits;
	for (uint32_t i = LUGE_PATH_FIRST; i < sums->path_count; i++)
		*luge_profile_probe(sums, sums->paths[i].parent, sums->paths[i].function) = i;
	return 0;
}

int luge_profile_init(struct luge_profile *sums, struct luge_allocator *allocator,
		      uint64_t max_paths)
{
	*sums = (struct luge_profile){
		.allocator = allocator,
		.path_count = LUGE_PATH_FIRST,
		.changed_paths = LUGE_NO_CHANGE,
		.max_paths = max_paths,
	};
	if (luge_histograms_init(&sums->histograms, allocator) < 0)
		return -ENOMEM;
	return reserve_path(sums);
}

void luge_profile_release(struct luge_profile *sums)
{
	luge_release(sums->allocator, sums->paths, sums->path_capacity * sizeof(*sums->paths));
	luge_release(sums->allocator, sums->path_index, index_bytes(sums->path_index_bits));
	luge_histograms_release(&sums->histograms);
	*sums = (struct luge_profile){0};
}

uint32_t luge_profile_add_path(struct luge_profile *sums, uint32_t parent, uint32_t function)
{
	uint32_t index = *luge_profile_probe(sums, parent, function);

	if (index || reserve_path(sums) < 0)
		return index;
	index = (uint32_t)sums->path_count++;
	*luge_profile_probe(sums, parent, function) = index;
	sums->paths[index] =
		(struct luge_path){.parent = parent, .function = function, .min_ticks = UINT64_MAX};
	luge_profile_change_path(sums, index);
	return index;
}

uint32_t luge_profile_place(struct luge_profile *sums, uint32_t parent, uint32_t function)
{
	bool is_full = sums->path_count - LUGE_PATH_FIRST >= sums->max_paths;

	return luge_profile_add_path(
		sums, is_full && parent != LUGE_PATH_ROOT ? LUGE_PATH_UNPLACED : parent, function);
}
