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
static int reserve_path(struct luge_profile *profile)
{
	unsigned bits = profile->path_index_bits;
	uint32_t *index;

	if (profile->path_count < ((size_t)1 << bits) / 2)
		return 0;
	bits = bits ? bits + 1 + (bits < LARGE_INDEX_BITS) : FIRST_INDEX_BITS;
	if (luge_reserve(profile->allocator, (void *)&profile->paths, &profile->path_capacity,
			 (size_t)1 << (bits - 1), sizeof(*profile->paths)) < 0)
		return -ENOMEM;
	index = luge_allocate(profile->allocator, index_bytes(bits));
	if (!index)
		return -ENOMEM;
	luge_release(profile->allocator, profile->path_index,
		     index_bytes(profile->path_index_bits));
	profile->path_index = index;
	profile->path_index_bits = bits;
	for (uint32_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		*luge_profile_probe(profile, profile->paths[i].parent, profile->paths[i].function) =
			i;
	return 0;
}

int luge_profile_init(struct luge_profile *profile, struct luge_allocator *allocator,
		      uint64_t max_paths)
{
	*profile = (struct luge_profile){
		.allocator = allocator,
		.path_count = LUGE_PATH_FIRST,
		.changed_paths = LUGE_NO_CHANGE,
		.max_paths = max_paths,
	};
	if (luge_histograms_init(&profile->histograms, allocator) < 0)
		return -ENOMEM;
	return reserve_path(profile);
}

void luge_profile_release(struct luge_profile *profile)
{
	luge_release(profile->allocator, profile->paths,
		     profile->path_capacity * sizeof(*profile->paths));
	luge_release(profile->allocator, profile->path_index,
		     index_bytes(profile->path_index_bits));
	luge_histograms_release(&profile->histograms);
	*profile = (struct luge_profile){0};
}

uint32_t luge_profile_add_path(struct luge_profile *profile, uint32_t parent, uint32_t function)
{
	uint32_t index = *luge_profile_probe(profile, parent, function);

	if (index || reserve_path(profile) < 0)
		return index;
	index = (uint32_t)profile->path_count++;
	*luge_profile_probe(profile, parent, function) = index;
	profile->paths[index] =
		(struct luge_path){.parent = parent, .function = function, .min_ticks = UINT64_MAX};
	luge_profile_change_path(profile, index);
	return index;
}

uint32_t luge_profile_place(struct luge_profile *profile, uint32_t parent, uint32_t function)
{
	bool is_full = profile->path_count - LUGE_PATH_FIRST >= profile->max_paths;

	return luge_profile_add_path(
		profile, is_full && parent != LUGE_PATH_ROOT ? LUGE_PATH_UNPLACED : parent,
		function);
}
