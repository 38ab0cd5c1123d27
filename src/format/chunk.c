#include "format/chunk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t luge_digest(uint64_t seed, const void *data, size_t bytes)
{
	return XXH64(data, bytes, seed);
}

static uint32_t header_checksum(const struct luge_chunk *chunk)
{
	return luge_checksum(chunk, offsetof(struct luge_chunk, header_checksum));
}

void luge_chunk_seal(struct luge_chunk *chunk, enum luge_chunk_type type, size_t payload_bytes,
		     size_t mapped_bytes)
{
	chunk->magic = LUGE_CHUNK_MAGIC;
	chunk->type = type;
	chunk->payload_bytes = (uint32_t)payload_bytes;
	chunk->mapped_bytes = (uint32_t)mapped_bytes;
	chunk->payload_checksum = luge_checksum(chunk + 1, payload_bytes);
	chunk->header_checksum = header_checksum(chunk);
}

bool luge_chunk_header_is_sound(const struct luge_chunk *chunk)
{
	return chunk->magic == LUGE_CHUNK_MAGIC && chunk->payload_bytes <= LUGE_PAYLOAD_MAX_BYTES &&
	       chunk->header_checksum == header_checksum(chunk);
}

bool luge_chunk_payload_is_sound(const struct luge_chunk *chunk, const void *payload)
{
	return chunk->payload_checksum == luge_checksum(payload, chunk->payload_bytes);
}

uint64_t luge_chunk_span(const struct luge_chunk *chunk)
{
	return luge_align_up((uint64_t)sizeof(*chunk) + chunk->payload_bytes + chunk->mapped_bytes,
			     LUGE_CHUNK_ALIGNMENT);
}
