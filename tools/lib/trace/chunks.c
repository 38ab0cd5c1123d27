#include "lib/trace/chunks.h"

#include <errno.h>
#include <string.h>

#include "format/chunk.h"
#include "lib/util/files.h"

enum {
	/* Most chunks other than events fit, with their header. */
	LEAST_READ_BYTES = 1024,
	READ_AHEAD_BYTES = 64 << 10,
};

void luge_chunks_release(struct luge_chunks *chunks)
{
	if (chunks->window.allocator)
		luge_bytes_release(&chunks->window);
}

bool luge_header_read(int fd, struct luge_header *header)
{
	return luge_read_at(fd, 0, header, sizeof(*header)) == sizeof(*header) &&
	       !memcmp(header->magic, LUGE_FILE_MAGIC, sizeof(header->magic));
}

/* Makes the window cover a range. Returns 0, -ENODATA or -ENOMEM. */
static int cover(struct luge_chunks *chunks, uint64_t offset, size_t bytes)
{
	struct luge_bytes *window = &chunks->window;
	size_t wanted = LUGE_MAX(bytes, chunks->reads_ahead ? READ_AHEAD_BYTES : LEAST_READ_BYTES);

	if (offset >= chunks->window_offset && bytes <= window->size &&
	    offset - chunks->window_offset <= window->size - bytes)
		return 0;
	window->allocator = &luge_libc_allocator;
	window->size = 0;
	if (!luge_bytes_extend(window, wanted))
		return -ENOMEM;
	chunks->window_offset = offset;
	window->size = luge_read_at(chunks->fd, offset, window->data, wanted);
	return window->size < bytes ? -ENODATA : 0;
}

int luge_chunks_read(struct luge_chunks *chunks, uint64_t offset, struct luge_chunk *chunk)
{
	int error = cover(chunks, offset, sizeof(*chunk));

	*chunk = (struct luge_chunk){0};
	if (error)
		return error;
	memcpy(chunk, chunks->window.data + (offset - chunks->window_offset), sizeof(*chunk));
	if (!luge_chunk_header_is_sound(chunk))
		return -EBADMSG;
	/* Events chunks come in long rows, while others may have a large mapped part to pass. */
	chunks->reads_ahead = chunk->type == LUGE_CHUNK_EVENTS;
	error = cover(chunks, offset, sizeof(*chunk) + chunk->payload_bytes);
	if (error)
		return error;
	chunks->payload = chunks->window.data + (offset - chunks->window_offset) + sizeof(*chunk);
	return luge_chunk_payload_is_sound(chunk, chunks->payload) ? 0 : -EBADMSG;
}

int luge_chunk_read(int fd, uint64_t offset, struct luge_chunk *chunk, struct luge_bytes *payload)
{
	struct luge_chunks chunks = {.fd = fd};
	int error = luge_chunks_read(&chunks, offset, chunk);

	payload->allocator = &luge_libc_allocator;
	payload->size = 0;
	if (!error)
		luge_bytes_put(payload, chunks.payload, chunk->payload_bytes);
	luge_chunks_release(&chunks);
	return payload->failed ? -ENOMEM : error;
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
	luge_tracefile_got_memory(
		trace, !luge_tracefile_add_damage(
			       trace, &(struct luge_damage){.begin = begin, .end = end}));
}

/* What the window has of an unfinished write must not be taken for the file's content later. */
static int end_scan(struct luge_chunks *chunks)
{
	chunks->window.size = 0;
	chunks->reads_ahead = false;
	return 0;
}

int luge_chunks_next(struct luge_chunks *chunks, uint64_t *offset, struct luge_chunk *chunk)
{
	int error;

	*offset = chunks->offset;
	if (*offset + sizeof(*chunk) > chunks->file_bytes)
		return end_scan(chunks);
	error = luge_chunks_read(chunks, *offset, chunk);
	if (error == -ENOMEM)
		return error;
	if (error && *offset >= chunks->committed_bytes)
		return end_scan(chunks);
	if (!is_credible(chunks, *offset, chunk)) {
		chunks->offset = find_header(chunks, *offset + LUGE_CHUNK_ALIGNMENT);
		return -EBADMSG;
	}
	if (error == -ENODATA)
		return end_scan(chunks);
	chunks->offset = *offset + luge_chunk_span(chunk);
	return error ? error : 1;
}
