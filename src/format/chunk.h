/* Framing and checksums of the chunks that follow a trace's header. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "format/layout.h"

/* XXH64. Pass the previous result as the seed to cover several pieces. */
__attribute__((nonnull)) uint64_t luge_digest(uint64_t seed, const void *data, size_t bytes);

static inline uint32_t luge_checksum(const void *data, size_t bytes)
{
	return (uint32_t)luge_digest(0, data, bytes);
}

/* Fills in the header of a chunk whose payload already follows it in memory. */
void luge_chunk_seal(struct luge_chunk *chunk, enum luge_chunk_type type, size_t payload_bytes,
		     size_t mapped_bytes);

/* Whether the header can be trusted, and its sizes are within the format's limits. */
bool luge_chunk_header_is_sound(const struct luge_chunk *chunk);
bool luge_chunk_payload_is_sound(const struct luge_chunk *chunk, const void *payload);

/* The distance from this chunk to the next. */
uint64_t luge_chunk_span(const struct luge_chunk *chunk);
