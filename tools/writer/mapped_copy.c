/*
 * The file is copied chunk by chunk, in order. That is sound because a ring comes before its
 * journal, which has every slot that the ring has freed by then; and a journal's area is only added
 * to while its generation lasts.
 */
#include "writer/mapped_copy.h"

#include <string.h>

#include "format/chunk.h"
#include "os/files.h"
#include "writer/chunks.h"

static uint64_t read_word(int fd, uint64_t offset)
{
	uint64_t word = 0;

	luge_read_at(fd, offset, &word, sizeof(word));
	return word;
}

/* Of the journal in a profile chunk; 0 for any other chunk. */
static uint64_t read_generation(int fd, uint64_t offset, const struct luge_chunk *chunk)
{
	uint64_t state_offset;

	if (chunk->type != LUGE_CHUNK_PROFILE)
		return 0;
	state_offset = read_word(fd, offset + sizeof(*chunk) +
					     offsetof(struct luge_mapped_record, state_offset));
	return read_word(fd, state_offset + offsetof(struct luge_profile_state, commit)) >> 32;
}

/* Copying an area is far quicker than filling one, so a retry is rare. */
static void copy_chunk(int fd, uint64_t offset, const struct luge_chunk *chunk,
		       struct luge_bytes *copy)
{
	size_t bytes = (size_t)luge_chunk_span(chunk);
	void *room = luge_put_zeros(copy, bytes);
	uint64_t generation;

	do {
		generation = read_generation(fd, offset, chunk);
		luge_read_at(fd, offset, room, bytes);
	} while (read_generation(fd, offset, chunk) != generation);
}

static void copy_sound_chunks(int fd, uint64_t max_bytes, struct luge_bytes *copy)
{
	uint64_t offset = LUGE_HEADER_BYTES;
	struct luge_chunk chunk;

	/* The end is read anew each time: a journal may have moved to a later chunk. */
	while (offset < read_word(fd, offsetof(struct luge_header, committed_bytes)) &&
	       luge_read_at(fd, offset, &chunk, sizeof(chunk)) == sizeof(chunk) &&
	       luge_chunk_header_is_sound(&chunk) &&
	       offset + luge_align_down(luge_chunk_span(&chunk) - 1, LUGE_CHUNK_ALIGNMENT) <
		       max_bytes) {
		copy_chunk(fd, offset, &chunk, copy);
		offset += luge_chunk_span(&chunk);
	}
}

/* Mapped chunks cannot move, so damage stays where it is, and the copy has the same warnings. */
static void copy_with_damage(const struct luge_trace *trace, int fd, struct luge_bytes *copy)
{
	size_t bytes = (size_t)(trace->file_bytes - LUGE_MIN(trace->file_bytes, LUGE_HEADER_BYTES));

	if (bytes)
		luge_read_at(fd, LUGE_HEADER_BYTES, luge_put_zeros(copy, bytes), bytes);
}

/* The header comes first and is known last, and the stream need not seek. */
void luge_mapped_copy(const struct luge_trace *trace, int fd, uint64_t end_ns, uint64_t max_bytes,
		      FILE *out)
{
	struct luge_bytes copy = {.allocator = &luge_libc_allocator};
	struct luge_header header = {0};

	if (trace->is_damaged)
		copy_with_damage(trace, fd, &copy);
	else
		copy_sound_chunks(fd, max_bytes, &copy);
	luge_read_at(fd, 0, &header, sizeof(header));
	if (!trace->is_damaged) {
		luge_put_command_snapshot(&copy, trace);
		header.committed_bytes = LUGE_HEADER_BYTES + copy.size;
	}
	header.ending = LUGE_ENDING_SNAPSHOT;
	header.status = 0;
	header.end_ns = end_ns;
	memset(&header.control, 0, sizeof(header.control));
	fwrite(&header, sizeof(header), 1, out);
	if (copy.size)
		fwrite(copy.data, 1, copy.size, out);
	luge_bytes_release(&copy);
}
