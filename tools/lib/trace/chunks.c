#include "lib/trace/chunks.h"

#include <errno.h>
#include <string.h>

#include "format/chunk.h"
#include "lib/util/files.h"

bool luge_header_read(int fd, struct luge_header *header)
{
	return luge_read_at(fd, 0, header, sizeof(*header)) == sizeof(*header) &&
	       !memcmp(header->magic, LUGE_FILE_MAGIC, sizeof(header->magic));
}

int luge_chunk_read(int fd, uint64_t offset, struct luge_chunk *chunk, struct luge_bytes *payload)
{
	*chunk = (struct luge_chunk){0};
	if (luge_read_at(fd, offset, chunk, sizeof(*chunk)) < sizeof(*chunk))
		return -ENODATA;
	if (!luge_chunk_header_is_sound(chunk))
		return -EBADMSG;
	payload->allocator = &luge_libc_allocator;
	payload->size = 0;
	luge_check_alloc(luge_bytes_extend(payload, chunk->payload_bytes));
	if (luge_read_at(fd, offset + sizeof(*chunk), payload->data, payload->size) < payload->size)
		return -ENODATA;
	return luge_chunk_payload_is_sound(chunk, payload->data) ? 0 : -EBADMSG;
}

/* A committed chunk cannot reach past the end, but for its padding: the last has none. */
static bool is_credible(const struct luge_chunks *chunks, uint64_t offset,
			const struct luge_chunk *chunk)
{
	uint64_t end = LUGE_MAX(chunks->committed_bytes, chunks->file_bytes);

	return luge_chunk_header_is_sound(chunk) &&
	       (offset >= chunks->committed_bytes ||
		offset + luge_chunk_span(chunk) - LUGE_CHUNK_ALIGNMENT < end);
}

/* The offset of the first credible header from `offset` on, or the size of the file. */
static uint64_t find_header(const struct luge_chunks *chunks, uint64_t offset)
{
	struct luge_chunk chunk;
	uint8_t window[8192];

	while (offset < chunks->file_bytes) {
		size_t size = luge_read_at(chunks->fd, offset, window, sizeof(window));

		if (size < sizeof(chunk))
			break;
		for (size_t at = 0; at + sizeof(chunk) <= size; at += LUGE_CHUNK_ALIGNMENT) {
			memcpy(&chunk, window + at, sizeof(chunk));
			if (is_credible(chunks, offset, &chunk))
				return offset;
			offset += LUGE_CHUNK_ALIGNMENT;
		}
	}
	return chunks->file_bytes;
}

void luge_warn_of_damage(struct luge_tracefile *trace, uint64_t begin, uint64_t end)
{
	luge_tracefile_add_damage(trace, &(struct luge_damage){.begin = begin, .end = end});
}

uint64_t luge_chunks_next(struct luge_chunks *chunks, struct luge_tracefile *trace,
			  struct luge_chunk *chunk)
{
	while (chunks->offset + sizeof(*chunk) <= chunks->file_bytes) {
		uint64_t offset = chunks->offset;
		int error = luge_chunk_read(chunks->fd, offset, chunk, &chunks->payload);

		if (error && offset >= chunks->committed_bytes)
			break;
		if (!is_credible(chunks, offset, chunk)) {
			chunks->offset = find_header(chunks, offset + LUGE_CHUNK_ALIGNMENT);
		} else if (error == -ENODATA) {
			break;
		} else {
			chunks->offset = offset + luge_chunk_span(chunk);
			if (!error)
				return offset;
		}
		luge_warn_of_damage(trace, offset, chunks->offset);
	}
	return 0;
}
