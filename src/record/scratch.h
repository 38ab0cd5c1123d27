/* The memory in which one chunk is built. A thread on the agent stack has one to itself. */
#pragma once

#include "calls/dates.h"
#include "format/pack.h"

/* What a feature's filter_buffer has left of one buffer so far. */
struct luge_kept_slots {
	struct luge_slot slots[LUGE_BUFFER_MAX_SLOTS];
	uint8_t marks[LUGE_BUFFER_MAX_SLOTS]; /* the feature's own, one for each slot */
	size_t count;
};

struct luge_scratch {
	struct luge_packer *packer;
	_Alignas(LUGE_CHUNK_ALIGNMENT) struct luge_chunk chunk;
	struct luge_events_record events;
	uint8_t packed[LUGE_PACKED_MAX_BYTES + LUGE_DATES_MAX_BYTES];
	union {
		struct luge_slot checkpoint[LUGE_CHECKPOINT_MAX_SLOTS];
		uint8_t dates[LUGE_DATES_MAX_BYTES]; /* once the packer has the checkpoint */
	};
	struct luge_kept_slots kept;
};

_Static_assert(offsetof(struct luge_scratch, packed) - offsetof(struct luge_scratch, chunk) ==
		       sizeof(struct luge_chunk) + sizeof(struct luge_events_record),
	       "the three are written as one");
