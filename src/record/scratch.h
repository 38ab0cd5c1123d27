/* The memory in which one chunk is built. Its user has it alone. */
#pragma once

#include "features/call_filter/call_filter.h"
#include "format/pack.h"

struct luge_scratch {
	struct luge_packer *packer;
	_Alignas(LUGE_CHUNK_ALIGNMENT) struct luge_chunk chunk;
	struct luge_events_record events;
	uint8_t packed[LUGE_PACKED_MAX_BYTES];
	struct luge_slot checkpoint[LUGE_CHECKPOINT_MAX_SLOTS];
	struct luge_call_filter sieve;
};

_Static_assert(offsetof(struct luge_scratch, packed) - offsetof(struct luge_scratch, chunk) ==
		       sizeof(struct luge_chunk) + sizeof(struct luge_events_record),
	       "the three are written as one");
