/*
 * An exit ends every frame at or below its stack pointer, so earlier events that were no higher do
 * not affect the open frames. Finding the highest event of a block takes a few vector instructions
 * for two slots, and then all but a few blocks of a buffer can be skipped.
 */
#include "calls/track.h"

#include "base/macros.h"
#include "os/wide.h"

enum {
	BLOCK_SLOTS = 128,
	RUN_BLOCKS = 128,
};

/* Two slots, each as four 32-bit fields. */
typedef int32_t lanes __attribute__((vector_size(2 * LUGE_SLOT_BYTES)));

enum field {
	SP_HIGH = 0,
	KIND = 2,
	SP_LOW = 3,
	FIELD_COUNT = 4,
};

/*
 * The most by which each field exceeds its floor. One that is below its floor wraps round to a huge
 * figure. Flipping the sign bit lets a signed comparison, which every vector unit has, serve.
 */
static LUGE_ALWAYS_INLINE void measure(const struct luge_slot *block, uint64_t lowest_sp,
				       uint32_t excess[FIELD_COUNT])
{
	typedef uint32_t unsigned_lanes __attribute__((vector_size(sizeof(lanes))));
	const uint32_t high = (uint32_t)(lowest_sp >> 32), low = (uint32_t)lowest_sp,
		       sign = 1U << 31;
	const unsigned_lanes masks = {0xff, 0, 0xff, UINT32_MAX, 0xff, 0, 0xff, UINT32_MAX};
	const unsigned_lanes floors =
		(unsigned_lanes){high, 0, LUGE_SLOT_EXIT, low, high, 0, LUGE_SLOT_EXIT, low} ^ sign;
	lanes most = (lanes){0} + INT32_MIN;

#pragma GCC unroll 4
	for (size_t i = 0; i < BLOCK_SLOTS; i += 2) {
		unsigned_lanes fields;
		lanes values, larger;

		LUGE_LOAD(fields, block + i);
		values = (lanes)((fields & masks) - floors);
		larger = values > most;
		most = (values & larger) | (most & ~larger);
	}
	for (size_t field = 0; field < FIELD_COUNT; field++)
		excess[field] = (uint32_t)LUGE_MAX(most[field], most[FIELD_COUNT + field]) ^ sign;
}

LUGE_WIDE static void measure_wide(const struct luge_slot *block, uint64_t lowest_sp,
				   uint32_t excess[FIELD_COUNT])
{
	measure(block, lowest_sp, excess);
}

/* The block's highest stack pointer if all its slots are events on the current stack; or 0. */
static uint64_t ceiling_of(const struct luge_calls *calls, const struct luge_slot *block, bool wide)
{
	/* The halves of a stack pointer are measured apart, so the upper must not vary. */
	uint64_t lowest = LUGE_MAX(calls->window_low, luge_slot_sp(block) & ~(uint64_t)UINT32_MAX);
	uint32_t excess[FIELD_COUNT];
	uint64_t highest;

	if (wide)
		measure_wide(block, lowest, excess);
	else
		measure(block, lowest, excess);
	highest = lowest + excess[SP_LOW];
	if (excess[KIND] > LUGE_SLOT_TAIL_INTO - LUGE_SLOT_EXIT || excess[SP_HIGH] ||
	    highest >> 32 != lowest >> 32 || highest - calls->window_low >= calls->window_bytes)
		return 0;
	return highest;
}

/* The index of the block's last exit at this stack pointer, or BLOCK_SLOTS. */
static size_t last_exit_at(const struct luge_slot *block, uint64_t sp)
{
	for (size_t i = BLOCK_SLOTS; i--;) {
		if (luge_slot_sp(&block[i]) == sp && luge_slot_kind(&block[i]) == LUGE_SLOT_EXIT)
			return i;
	}
	return BLOCK_SLOTS;
}

static int track_run(struct luge_calls *calls, const struct luge_slot *slots,
		     const uint64_t *ceilings, size_t block_count)
{
	size_t passed_over[RUN_BLOCKS];
	uint64_t ended_below = 0;
	int error = 0;

	for (size_t b = block_count; b--;) {
		passed_over[b] = BLOCK_SLOTS;
		if (ceilings[b] <= ended_below)
			continue;
		passed_over[b] = last_exit_at(slots + b * BLOCK_SLOTS, ceilings[b]);
		if (passed_over[b] < BLOCK_SLOTS)
			ended_below = ceilings[b];
		else
			passed_over[b] = 0;
	}
	for (size_t b = 0; b < block_count && !error; b++) {
		calls->event_count += passed_over[b];
		error = luge_calls_feed(calls, slots + b * BLOCK_SLOTS + passed_over[b],
					BLOCK_SLOTS - passed_over[b]);
	}
	return error;
}

int luge_calls_track(struct luge_calls *calls, const struct luge_slot *slots, size_t count)
{
	const struct luge_slot *end = slots + count;
	bool wide = LUGE_HAS_WIDE();
	int error = 0;

	while (slots < end && !error) {
		size_t available = LUGE_MIN((size_t)(end - slots) / BLOCK_SLOTS, RUN_BLOCKS);
		uint64_t ceilings[RUN_BLOCKS];
		size_t blocks = 0;

		while (blocks < available &&
		       (ceilings[blocks] = ceiling_of(calls, slots + blocks * BLOCK_SLOTS, wide)))
			blocks++;
		count = blocks ? blocks * BLOCK_SLOTS
			       : LUGE_MIN((size_t)(end - slots), BLOCK_SLOTS);
		error = blocks ? track_run(calls, slots, ceilings, blocks)
			       : luge_calls_feed(calls, slots, count);
		slots += count;
	}
	return error;
}
