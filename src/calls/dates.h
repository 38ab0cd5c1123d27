/*
 * What makes a checkpoint dated: how old its frames are, and the thread's totals so far. The dates
 * follow the columns of an events chunk.
 */
#pragma once

#include "base/bytes.h"
#include "calls/calls.h"

/* Four varints, and one for each frame. */
#define LUGE_DATES_MAX_BYTES ((4 + (size_t)LUGE_CHECKPOINT_MAX_SLOTS) * LUGE_VARINT_MAX_BYTES)

struct luge_dates {
	uint64_t ticks;       /* of the checkpoint, cut as in a slot */
	uint64_t entry_count; /* the thread's entry slots before it */
	uint64_t paused_ticks;
	size_t frame_count; /* of the thread's own stack */
};

/* How long a frame had been open at a checkpoint, less the agent's pauses. */
struct luge_frame_age {
	uint64_t ticks;
	bool is_entered; /* if not, the age counts from when the frame was first seen */
};

/*
 * Writes the dates of a checkpoint that has at most LUGE_CHECKPOINT_MAX_SLOTS, and returns their
 * size. There must be no observer.
 */
size_t luge_dates_write(const struct luge_calls *calls, uint64_t entry_count, uint8_t *out);

/* Returns false if the input has no dates. Otherwise the ages come next, the outermost first. */
bool luge_dates_read(struct luge_input *input, struct luge_dates *dates);
struct luge_frame_age luge_dates_read_age(struct luge_input *input);
