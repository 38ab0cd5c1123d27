/*
 * Builds a trace's index while its chunks are written. docs/format.md describes the index. Nothing
 * here allocates or locks, and memory is touched only as a section fills.
 */
#pragma once

#include "format/anchors.h"

enum {
	/* One chunk can add a clock jump's three anchors, and the one that the sieve held back. */
	LUGE_SECTION_MAX_ANCHORS = LUGE_SECTION_MAX_CHUNKS + 3,
	/* Each listed chunk can have a range before it, and there can be one after the last. */
	LUGE_SECTION_MAX_RANGES = LUGE_SECTION_MAX_CHUNKS + 1,
};

struct luge_indexer {
	struct luge_index_record record; /* of the section so far */
	uint64_t end;                    /* of what the section accounts for */
	size_t listed_count;
	struct luge_index_group groups[LUGE_SECTION_MAX_CHUNKS];
	struct luge_file_range ranges[LUGE_SECTION_MAX_RANGES];
	struct luge_anchor anchors[LUGE_SECTION_MAX_ANCHORS];
	/* The list chunk, and room for the index chunk that follows it. */
	struct luge_chunk list;
	struct luge_listed_chunk listed[LUGE_SECTION_MAX_CHUNKS];
	uint8_t room[sizeof(struct luge_chunk) + sizeof(struct luge_index_record) +
		     LUGE_SECTION_MAX_CHUNKS * sizeof(struct luge_index_group) +
		     LUGE_SECTION_MAX_RANGES * sizeof(struct luge_file_range) +
		     LUGE_SECTION_MAX_ANCHORS * sizeof(struct luge_anchor)];
};

/* Begins the index of a new file. */
void luge_indexer_init(struct luge_indexer *indexer);

/*
 * Takes note of a chunk that has been written, which must not be part of an index. Only events and
 * clock jumps need be given. The section must not be full.
 */
void luge_indexer_add(struct luge_indexer *indexer, uint64_t offset, const struct luge_chunk *chunk,
		      const void *payload);

static inline bool luge_indexer_is_full(const struct luge_indexer *indexer)
{
	return indexer->listed_count == LUGE_SECTION_MAX_CHUNKS ||
	       indexer->record.range_count >= LUGE_SECTION_MAX_CHUNKS ||
	       indexer->record.anchor_count >= LUGE_SECTION_MAX_CHUNKS;
}

/* Whether a last section is worth writing. A file that never filled one is quick to scan. */
static inline bool luge_indexer_has_remainder(const struct luge_indexer *indexer)
{
	return indexer->record.previous_offset && indexer->listed_count;
}

/* The two sealed chunks that end a section, one after the other in memory as in the file. */
struct luge_section_end {
	const struct luge_chunk *list;
	const struct luge_chunk *index;
	uint64_t index_offset; /* for the header, once both are written */
	size_t bytes;
};

/*
 * Ends the section at an aligned offset, where the caller then writes the result, and begins the
 * next. The result lasts until another chunk is added.
 */
struct luge_section_end luge_indexer_close(struct luge_indexer *indexer, uint64_t offset);
