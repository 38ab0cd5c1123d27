#include "format/sums.h"

#include <errno.h>

/* No path and no bucket has this key. It gives a map the entries that probing needs. */
#define PLACEHOLDER_KEY UINT64_MAX

int luge_sums_init(struct luge_sums *sums, struct luge_allocator *allocator, uint64_t max_paths)
{
	*sums = (struct luge_sums){
		.allocator = allocator,
		.path_count = LUGE_PATH_FIRST,
		.bucket_count = 1,
		.path_index.allocator = allocator,
		.bucket_index.allocator = allocator,
		.changed_paths = LUGE_NO_CHANGE,
		.changed_buckets = LUGE_NO_CHANGE,
		.max_paths = max_paths,
	};
	if (!luge_map_insert(&sums->path_index, PLACEHOLDER_KEY) ||
	    !luge_map_insert(&sums->bucket_index, PLACEHOLDER_KEY))
		return -ENOMEM;
	return luge_reserve(allocator, (void *)&sums->paths, &sums->path_capacity, sums->path_count,
			    sizeof(*sums->paths));
}

void luge_sums_release(struct luge_sums *sums)
{
	luge_release(sums->allocator, sums->paths, sums->path_capacity * sizeof(*sums->paths));
	luge_release(sums->allocator, sums->buckets,
		     sums->bucket_capacity * sizeof(*sums->buckets));
	luge_map_release(&sums->path_index);
	luge_map_release(&sums->bucket_index);
	*sums = (struct luge_sums){0};
}

uint32_t luge_sums_add_path(struct luge_sums *sums, uint32_t parent, uint32_t function)
{
	uint32_t *index = luge_map_insert(&sums->path_index, luge_sums_key(parent, function));

	if (!index || *index)
		return index ? *index : 0;
	if (luge_reserve(sums->allocator, (void *)&sums->paths, &sums->path_capacity,
			 sums->path_count + 1, sizeof(*sums->paths)) < 0)
		return 0;
	*index = (uint32_t)sums->path_count++;
	sums->paths[*index] =
		(struct luge_path){.parent = parent, .function = function, .min_ticks = UINT64_MAX};
	luge_sums_change_path(sums, *index);
	return *index;
}

uint32_t luge_sums_place(struct luge_sums *sums, uint32_t parent, uint32_t function)
{
	bool is_full = sums->path_count - LUGE_PATH_FIRST >= sums->max_paths;

	return luge_sums_add_path(
		sums, is_full && parent != LUGE_PATH_ROOT ? LUGE_PATH_UNPLACED : parent, function);
}

uint32_t luge_sums_add_bucket(struct luge_sums *sums, uint32_t function, uint32_t number)
{
	uint32_t *index = luge_map_insert(&sums->bucket_index, luge_sums_key(function, number));

	if (!index || *index)
		return index ? *index : 0;
	if (luge_reserve(sums->allocator, (void *)&sums->buckets, &sums->bucket_capacity,
			 sums->bucket_count + 1, sizeof(*sums->buckets)) < 0)
		return 0;
	*index = (uint32_t)sums->bucket_count++;
	sums->buckets[*index] = (struct luge_bucket){.function = function, .number = number};
	return *index;
}
