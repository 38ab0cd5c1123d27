/* The structures of a trace's index, as they lie on disk. See layout.h. */
#pragma once

#include "format/layout.h"

/* An item of a list chunk: what a reader needs to know of an events chunk before it reads it. */
struct luge_listed_chunk {
	uint64_t offset;
	uint64_t sequence;
	struct luge_anchor anchor;
	uint32_t serial;
	uint32_t bytes;          /* of its header and its payload */
	uint16_t sequence_count; /* its slots, and those that the call filter dropped */
	uint16_t event_count;
	uint16_t checkpoint_count;
	uint16_t reserved;
};

static inline struct luge_listed_chunk luge_list_chunk(uint64_t offset,
						       const struct luge_chunk *chunk,
						       const struct luge_events_record *record)
{
	return (struct luge_listed_chunk){
		.offset = offset,
		.sequence = record->sequence,
		.anchor = record->anchor,
		.serial = record->thread.serial,
		.bytes = (uint32_t)sizeof(*chunk) + chunk->payload_bytes,
		.sequence_count = (uint16_t)(record->slot_count + record->dropped_count),
		.event_count = (uint16_t)record->event_count,
		.checkpoint_count = (uint16_t)record->checkpoint_count,
	};
}

enum luge_group_flags {
	LUGE_GROUP_HAS_CHECKPOINT = 1 << 0,
	LUGE_GROUP_HAS_DROPPED = 1 << 1, /* slots, by the call filter */
};

/* One thread's events chunks in one section. */
struct luge_index_group {
	struct luge_thread_record thread; /* as the last has it */
	struct luge_listed_chunk first;
	uint64_t end_sequence;
	/* These count from the thread's start, and include the events of any gaps. */
	uint64_t events_before;
	uint64_t events_after;
	uint32_t event_count;
	uint32_t flags; /* enum luge_group_flags */
};

/* The record must be sound. */
static inline struct luge_index_group luge_group_of_chunk(uint64_t offset,
							  const struct luge_chunk *chunk,
							  const struct luge_events_record *record)
{
	return (struct luge_index_group){
		.thread = record->thread,
		.first = luge_list_chunk(offset, chunk, record),
		.end_sequence = record->sequence + record->slot_count + record->dropped_count,
		.events_before = record->events_before,
		.events_after = record->events_before + record->event_count,
		.event_count = record->event_count,
		.flags = (record->checkpoint_count ? LUGE_GROUP_HAS_CHECKPOINT : 0U) |
			 (record->dropped_count ? LUGE_GROUP_HAS_DROPPED : 0U),
	};
}

struct luge_file_range {
	uint64_t begin;
	uint64_t end;
};

/* See luge_anchor_sift(). An anchor whose `ns` is 0 is absent. */
struct luge_anchor_sieve {
	struct luge_anchor base; /* the two clocks have kept pace since this one */
	struct luge_anchor kept; /* the last that was let through */
	struct luge_anchor held; /* the latest, if that is another */
};

/*
 * A section is the chunks from `begin` to its list chunk. Followed by its groups, by the ranges
 * that hold its chunks other than events and clock jumps, and by the anchors that the sieve let
 * through.
 */
struct luge_index_record {
	uint64_t previous_offset; /* of the index chunk that ends at `begin`, or 0 */
	uint64_t begin;
	uint64_t list_offset;
	struct luge_anchor_sieve sieve; /* at the section's end */
	uint32_t group_count;
	uint32_t range_count;
	uint32_t anchor_count;
	uint32_t reserved;
};

_Static_assert(sizeof(struct luge_listed_chunk) == 48, "part of the file format");
_Static_assert(sizeof(struct luge_index_group) == 104, "part of the file format");
_Static_assert(sizeof(struct luge_index_record) == 88, "part of the file format");
