/* Finds the sound chunks of a file, stepping over damage. */
#pragma once

#include "lib/trace/damage.h"

struct luge_chunks {
	int fd;
	uint64_t offset; /* of the next chunk to try */
	uint64_t file_bytes;
	uint64_t committed_bytes; /* bad bytes beyond this are a write that never finished */
	struct luge_bytes payload;
};

/* Returns false unless the file begins with the whole header of a trace. */
bool luge_header_read(int fd, struct luge_header *header);

/* Reads the chunk at an offset. Returns 0, -ENODATA if the file ends in it, or -EBADMSG. */
int luge_chunk_read(int fd, uint64_t offset, struct luge_chunk *chunk, struct luge_bytes *payload);

/* Returns the offset of the next sound chunk, or 0 at the end. Damage is added to the warnings. */
uint64_t luge_chunks_next(struct luge_chunks *chunks, struct luge_tracefile *trace,
			  struct luge_chunk *chunk);

void luge_warn_of_damage(struct luge_tracefile *trace, uint64_t begin, uint64_t end);
