/* A profile: the calling-context tree, and each function's histogram. Times are in ticks. */
#pragma once

#include "base/map.h"
#include "format/buckets.h"

enum {
	LUGE_PATH_ROOT,
	/*
	 * The parent of one path for each function that was called where the tree had no more room.
	 * The time of such a call stays in the last caller that has a place.
	 */
	LUGE_PATH_UNPLACED,
	LUGE_PATH_FIRST,
};

/* Its self time is its total less its children's. */
struct luge_path {
	uint32_t parent; /* an earlier path */
	uint32_t function;
	/* Those that have changed since the last journal entry are listed: 0 unless it is. */
	uint32_t next_changed;
	uint64_t calls; /* that were entered and have been left, whole or not */
	uint64_t total_ticks;
	/* Of whole calls. The least is above the most while there has been none. */
	uint64_t min_ticks;
	uint64_t max_ticks;
};

/* How many whole calls of a function took about so long. */
struct luge_bucket {
	uint32_t function;
	uint32_t number; /* see luge_histogram_bucket() */
	uint32_t next_changed;
	uint64_t count;
};

/* Ends a list of changes. */
#define LUGE_NO_CHANGE UINT32_MAX

struct luge_sums {
	struct luge_allocator *allocator;
	struct luge_path *paths;
	size_t path_count; /* with the two that are no function's */
	size_t path_capacity;
	struct luge_bucket *buckets; /* the first is unused */
	size_t bucket_count;
	size_t bucket_capacity;
	struct luge_map path_index;
	struct luge_map bucket_index;
	uint32_t changed_paths;
	uint32_t changed_buckets;
	/* Past this many, only outermost and unplaced paths are added. */
	uint64_t max_paths;
	uint64_t paused_ticks;
	uint64_t event_count;
	uint64_t thread_count;
};

/* Returns 0 or -ENOMEM. Release them in either case. */
int luge_sums_init(struct luge_sums *sums, struct luge_allocator *allocator, uint64_t max_paths);
void luge_sums_release(struct luge_sums *sums);

/* Each finds or adds one, whatever the limit, and returns its index; or 0 when out of memory. */
uint32_t luge_sums_add_path(struct luge_sums *sums, uint32_t parent, uint32_t function);
uint32_t luge_sums_add_bucket(struct luge_sums *sums, uint32_t function, uint32_t number);

/* Where a call belongs that luge_sums_path() has found no path for. Returns as above. */
uint32_t luge_sums_place(struct luge_sums *sums, uint32_t parent, uint32_t function);

static inline uint64_t luge_sums_key(uint32_t upper, uint32_t lower)
{
	return (uint64_t)upper << 32 | lower;
}

/* The path of a call of the function from another path, within the limit. Returns as above. */
static inline uint32_t luge_sums_path(struct luge_sums *sums, uint32_t parent, uint32_t function)
{
	uint32_t index = luge_map_probe(&sums->path_index, luge_sums_key(parent, function))->value;

	return LUGE_LIKELY(index) ? index : luge_sums_place(sums, parent, function);
}

static inline uint32_t luge_sums_bucket(struct luge_sums *sums, uint32_t function, uint32_t number)
{
	uint32_t index =
		luge_map_probe(&sums->bucket_index, luge_sums_key(function, number))->value;

	return LUGE_LIKELY(index) ? index : luge_sums_add_bucket(sums, function, number);
}

/* Both list the item as changed. The pointer lasts until the next addition. */
static inline struct luge_path *luge_sums_change_path(struct luge_sums *sums, uint32_t index)
{
	struct luge_path *path = &sums->paths[index];

	if (LUGE_UNLIKELY(!path->next_changed)) {
		path->next_changed = sums->changed_paths;
		sums->changed_paths = index;
	}
	return path;
}

static inline struct luge_bucket *luge_sums_change_bucket(struct luge_sums *sums, uint32_t index)
{
	struct luge_bucket *bucket = &sums->buckets[index];

	if (LUGE_UNLIKELY(!bucket->next_changed)) {
		bucket->next_changed = sums->changed_buckets;
		sums->changed_buckets = index;
	}
	return bucket;
}
