#include "calls/histograms.h"

#include <errno.h>

_Static_assert(LUGE_HISTOGRAM_BUCKETS < 1 << LUGE_BUCKET_NUMBER_BITS,
	       "a key has the number plus 1");

/*
 * A small table grows fast, since the agent's heap never unmaps small blocks. A large one grows by
 * a quarter, and is at most three quarters full.
 */
enum {
	FIRST_CELLS = 64,
	SECOND_CELLS = 448,
	LARGE_CELLS = 4032,
	CELLS_MAX = 1 << 27,
};

static size_t block_bytes(uint32_t capacity)
{
	return ((size_t)capacity + capacity / 64) * sizeof(uint64_t);
}

static void store(struct luge_histograms *histograms, uint32_t index, uint64_t cell)
{
	histograms->cells[index] = cell;
	if (cell & LUGE_BUCKET_CHANGED)
		histograms->changed[index / 64] |= UINT64_C(1) << index % 64;
}

/* Of cells that collide, the one with the most calls comes first, so it is found fastest. */
static void place(struct luge_histograms *histograms, uint64_t cell)
{
	uint32_t index = luge_histograms_home(histograms, cell >> LUGE_BUCKET_KEY_SHIFT);

	for (; histograms->cells[index]; index = luge_histograms_after(histograms, index)) {
		uint64_t other = histograms->cells[index];

		if ((other & LUGE_BUCKET_COUNT_MASK) < (cell & LUGE_BUCKET_COUNT_MASK)) {
			histograms->changed[index / 64] &= ~(UINT64_C(1) << index % 64);
			store(histograms, index, cell);
			cell = other;
		}
	}
	store(histograms, index, cell);
}

static uint32_t next_capacity(uint32_t capacity)
{
	if (capacity < SECOND_CELLS)
		return capacity ? SECOND_CELLS : FIRST_CELLS;
	if (capacity < LARGE_CELLS)
		return LARGE_CELLS;
	return (uint32_t)luge_align_up(capacity + capacity / 4, 64);
}

static size_t room_in(uint32_t capacity)
{
	return capacity <= LARGE_CELLS ? capacity / 2 : (size_t)capacity / 4 * 3;
}

int luge_histograms_reserve(struct luge_histograms *histograms, size_t count)
{
	struct luge_allocator *allocator = histograms->carries.allocator;
	const struct luge_histograms old = *histograms;
	uint32_t capacity = old.capacity;
	uint64_t *cells;

	if (count > room_in(CELLS_MAX))
		return -ENOMEM;
	while (room_in(capacity) < count)
		capacity = next_capacity(capacity);
	if (capacity == old.capacity)
		return 0;
	cells = luge_allocate(allocator, block_bytes(capacity));
	if (!cells)
		return -ENOMEM;
	histograms->cells = cells;
	histograms->changed = cells + capacity;
	histograms->capacity = capacity;
	for (uint32_t i = 0; i < old.capacity; i++) {
		if (old.cells[i])
			place(histograms, old.cells[i]);
	}
	luge_release(allocator, old.cells, block_bytes(old.capacity));
	return 0;
}

int luge_histograms_init(struct luge_histograms *histograms, struct luge_allocator *allocator)
{
	*histograms = (struct luge_histograms){.carries.allocator = allocator};
	return luge_histograms_reserve(histograms, 1);
}

void luge_histograms_release(struct luge_histograms *histograms)
{
	luge_release(histograms->carries.allocator, histograms->cells,
		     block_bytes(histograms->capacity));
	luge_map_release(&histograms->carries);
	*histograms = (struct luge_histograms){0};
}

static inline struct luge_bucket bucket_of(const struct luge_histograms *histograms, uint64_t cell)
{
	uint64_t key = cell >> LUGE_BUCKET_KEY_SHIFT;
	const uint32_t *carry = luge_map_find(&histograms->carries, key);

	return (struct luge_bucket){
		.function = (uint32_t)(key >> LUGE_BUCKET_NUMBER_BITS),
		.number = (uint32_t)(key % (1 << LUGE_BUCKET_NUMBER_BITS)) - 1,
		.count = (carry ? (uint64_t)*carry << LUGE_BUCKET_COUNT_BITS : 0) |
			 (cell & LUGE_BUCKET_COUNT_MASK),
	};
}

static int put(struct luge_histograms *histograms, struct luge_bucket bucket, bool adds)
{
	uint64_t key = luge_histograms_key(bucket.function, bucket.number);
	uint32_t index = luge_histograms_probe(histograms, key);
	uint64_t high;

	if (adds && luge_histograms_increment(histograms, index, bucket.count))
		return 0;
	if (histograms->cells[index] && adds)
		bucket.count += bucket_of(histograms, histograms->cells[index]).count;
	if (!histograms->cells[index] && histograms->count >= room_in(histograms->capacity)) {
		if (luge_histograms_reserve(histograms, (size_t)histograms->count + 1) < 0)
			return -ENOMEM;
		index = luge_histograms_probe(histograms, key);
	}
	high = LUGE_MIN(bucket.count >> LUGE_BUCKET_COUNT_BITS, UINT32_MAX);
	if (high || luge_map_find(&histograms->carries, key)) {
		uint32_t *carry = luge_map_insert(&histograms->carries, key);

		if (!carry)
			return -ENOMEM;
		*carry = (uint32_t)high;
	}
	histograms->count += !histograms->cells[index];
	store(histograms, index,
	      key << LUGE_BUCKET_KEY_SHIFT | LUGE_BUCKET_CHANGED |
		      (bucket.count & LUGE_BUCKET_COUNT_MASK));
	return 0;
}

int luge_histograms_add(struct luge_histograms *histograms, struct luge_bucket bucket)
{
	return put(histograms, bucket, true);
}

int luge_histograms_set(struct luge_histograms *histograms, struct luge_bucket bucket)
{
	return put(histograms, bucket, false);
}

bool luge_histograms_next(const struct luge_histograms *histograms, size_t *cursor,
			  struct luge_bucket *bucket)
{
	while (*cursor < histograms->capacity) {
		uint64_t cell = histograms->cells[(*cursor)++];

		if (cell) {
			*bucket = bucket_of(histograms, cell);
			return true;
		}
	}
	return false;
}

void luge_histograms_change_all(struct luge_histograms *histograms)
{
	for (size_t word = 0; word < histograms->capacity / 64; word++) {
		uint64_t *cells = &histograms->cells[word * 64], bits = 0;

		for (size_t i = 64; i--;) {
			uint64_t is_used = cells[i] != 0;

			cells[i] |= is_used * LUGE_BUCKET_CHANGED;
			bits = bits << 1 | is_used;
		}
		histograms->changed[word] = bits;
	}
}

bool luge_histograms_take_changed(struct luge_histograms *histograms, size_t *cursor,
				  struct luge_bucket *bucket)
{
	for (; *cursor < histograms->capacity / 64; ++*cursor) {
		uint64_t *word = &histograms->changed[*cursor];
		uint64_t *cell;

		if (!*word)
			continue;
		cell = &histograms->cells[*cursor * 64 + (size_t)__builtin_ctzll(*word)];
		*word &= *word - 1;
		*cell &= ~(uint64_t)LUGE_BUCKET_CHANGED;
		*bucket = bucket_of(histograms, *cell);
		return true;
	}
	return false;
}
