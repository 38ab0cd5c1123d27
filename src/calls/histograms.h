/*
 * The histograms of a profile's functions: a hash table that takes eight bytes for each bucket that
 * is in use. Most functions use few of their buckets, and every thread has histograms of its own.
 */
#pragma once

#include "base/map.h"
#include "calls/buckets.h"

/* How many whole calls of a function have a duration in one bucket. */
struct luge_bucket {
	uint32_t function;
	uint32_t number; /* see luge_histogram_bucket() */
	uint64_t count;
};

/* A cell has a key, a "changed" flag, and the low bits of a count. It is 0 when free. */
enum {
	LUGE_BUCKET_COUNT_BITS = 27,
	LUGE_BUCKET_CHANGED = 1 << LUGE_BUCKET_COUNT_BITS,
	LUGE_BUCKET_COUNT_MASK = LUGE_BUCKET_CHANGED - 1,
	LUGE_BUCKET_KEY_SHIFT = LUGE_BUCKET_COUNT_BITS + 1,
	LUGE_BUCKET_NUMBER_BITS = 12,
};

struct luge_histograms {
	uint64_t *cells;
	uint64_t *changed; /* a bit for each cell that has the flag */
	uint32_t capacity;
	uint32_t count;
	struct luge_map carries; /* by key: the high bits of a count that has any */
};

/* Those that return int give 0 or -ENOMEM. Release them in either case. */
int luge_histograms_init(struct luge_histograms *histograms, struct luge_allocator *allocator);
void luge_histograms_release(struct luge_histograms *histograms);

/*
 * Reserves room for this many buckets in all. Call it before copying another table's buckets: they
 * come in hash order, and would cluster at the start of a table that is still small.
 */
int luge_histograms_reserve(struct luge_histograms *histograms, size_t count);

/* Both mark the bucket as changed. */
int luge_histograms_add(struct luge_histograms *histograms, struct luge_bucket bucket);
int luge_histograms_set(struct luge_histograms *histograms, struct luge_bucket bucket);

void luge_histograms_change_all(struct luge_histograms *histograms);

/* Both iterate over buckets in no order, and return false after the last. `cursor` starts as 0. */
bool luge_histograms_next(const struct luge_histograms *histograms, size_t *cursor,
			  struct luge_bucket *bucket);
/* Gives only the buckets that have changed since this function last gave them. */
bool luge_histograms_take_changed(struct luge_histograms *histograms, size_t *cursor,
				  struct luge_bucket *bucket);

static inline uint64_t luge_histograms_key(uint32_t function, uint32_t number)
{
	return (uint64_t)function << LUGE_BUCKET_NUMBER_BITS | (number + 1);
}

static inline uint32_t luge_histograms_home(const struct luge_histograms *histograms, uint64_t key)
{
	return (uint32_t)(luge_hash(key, 32) * histograms->capacity >> 32);
}

static inline uint32_t luge_histograms_after(const struct luge_histograms *histograms,
					     uint32_t index)
{
	return index + 1 < histograms->capacity ? index + 1 : 0;
}

/* The index of the key's cell, or of the free one where it belongs. It lasts until an addition. */
static inline uint32_t luge_histograms_probe(const struct luge_histograms *histograms, uint64_t key)
{
	uint32_t index = luge_histograms_home(histograms, key);
	uint64_t first = histograms->cells[index];

	/* Most keys are in the first two cells, and a branch between those would be mispredicted.
	 */
	index += (first >> LUGE_BUCKET_KEY_SHIFT != key) & (first != 0) &
		 (index + 1 < histograms->capacity);
	while (LUGE_UNLIKELY(histograms->cells[index] >> LUGE_BUCKET_KEY_SHIFT != key) &&
	       histograms->cells[index])
		index = luge_histograms_after(histograms, index);
	return index;
}

/* Counts calls in a probed cell. Returns false if luge_histograms_add() is needed instead. */
static inline bool luge_histograms_increment(struct luge_histograms *histograms, uint32_t index,
					     uint64_t count)
{
	uint64_t cell = histograms->cells[index];

	if (LUGE_UNLIKELY(!cell || count > (~cell & LUGE_BUCKET_COUNT_MASK)))
		return false;
	histograms->changed[index / 64] |= UINT64_C(1) << index % 64;
	histograms->cells[index] = (cell + count) | LUGE_BUCKET_CHANGED;
	return true;
}
