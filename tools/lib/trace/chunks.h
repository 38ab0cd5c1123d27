/* Finds the sound chunks of a file, stepping over damage. */
#pragma once

#include "lib/trace/damage.h"

/* Set the first four fields and zero the rest to begin. */
struct luge_chunks {
	int fd;
	uint64_t offset; /* of the next chunk to try */
	uint64_t file_bytes;
	uint64_t committed_bytes; /* bad bytes beyond this are a write that never finished */
	const uint8_t *payload;   /* of the chunk last read, until the next is */
	/* A part of the file, so that one read serves many chunks. */
	struct luge_bytes window;
	uint64_t window_offset;
	bool reads_ahead;
};

void luge_chunks_release(struct luge_chunks *chunks);

/* Returns false unless the file begins with the whole header of a trace. */
bool luge_header_read(int fd, struct luge_header *header);

/* These two read the chunk at an offset: 0, -ENODATA if the file ends in it, -EBADMSG or -ENOMEM.
 */
int luge_chunks_read(struct luge_chunks *chunks, uint64_t offset, struct luge_chunk *chunk);
int luge_chunk_read(int fd, uint64_t offset, struct luge_chunk *chunk, struct luge_bytes *payload);

/*
 * Returns 1 with the next sound chunk and its offset, 0 at the end, -ENOMEM, or -EBADMSG for the
 * damaged bytes from `*offset` to `chunks->offset`. It can be called again after the end, for what
 * has been written since.
 */
int luge_chunks_next(struct luge_chunks *chunks, uint64_t *offset, struct luge_chunk *chunk);

void luge_warn_of_damage(struct luge_tracefile *trace, uint64_t begin, uint64_t end);
