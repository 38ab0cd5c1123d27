/*
 * Rings of calls become a snapshot. Counts and profiles are copied chunk by chunk, in order. That
 * is sound because a ring comes before its journal, which has every slot that the ring has freed
 * by then; and a journal's area is only added to while its generation lasts.
 */
#include "collect/live_copy.h"

#include <stdlib.h>

#include "collect/admission.h"
#include "export/snapshot.h"
#include "format/chunk.h"
#include "reader/chunks.h"
#include "ui/now.h"

static uint64_t read_word(int object, uint64_t offset)
{
	uint64_t word = 0;

	luge_read_at(object, offset, &word, sizeof(word));
	return word;
}

/* Of the journal in a profile chunk; 0 for any other chunk. */
static uint64_t read_generation(int object, uint64_t offset, const struct luge_chunk *chunk)
{
	uint64_t state_offset;

	if (chunk->type != LUGE_CHUNK_PROFILE)
		return 0;
	state_offset = read_word(object, offset + sizeof(*chunk) +
						 offsetof(struct luge_mapped_record, state_offset));
	return read_word(object, state_offset + offsetof(struct luge_profile_state, commit)) >> 32;
}

/* Copying an area is far quicker than filling one, so a retry is rare. */
static void copy_chunk(int object, uint64_t offset, const struct luge_chunk *chunk, FILE *out)
{
	size_t bytes = (size_t)luge_chunk_span(chunk);
	char *copy = luge_new(bytes, 1);
	uint64_t generation;

	do {
		generation = read_generation(object, offset, chunk);
		luge_read_at(object, offset, copy, bytes);
	} while (read_generation(object, offset, chunk) != generation);
	fwrite(copy, 1, bytes, out);
	free(copy);
}

static void copy_chunks(int object, uint64_t max_bytes, FILE *out)
{
	struct luge_header header = {0};
	uint64_t offset = sizeof(header);
	struct luge_chunk chunk;

	fwrite(&header, sizeof(header), 1, out);
	/* The end is read anew each time: a journal may have moved to a later chunk. */
	while (offset < read_word(object, offsetof(struct luge_header, committed_bytes)) &&
	       luge_read_at(object, offset, &chunk, sizeof(chunk)) == sizeof(chunk) &&
	       luge_chunk_header_is_sound(&chunk) &&
	       offset + luge_chunk_span(&chunk) <= luge_align_up(max_bytes, LUGE_CHUNK_ALIGNMENT)) {
		copy_chunk(object, offset, &chunk, out);
		offset += luge_chunk_span(&chunk);
	}
	luge_read_at(object, 0, &header, sizeof(header));
	header.committed_bytes = offset;
	header.ending = LUGE_ENDING_SNAPSHOT;
	header.end_ns = luge_now_ns(CLOCK_MONOTONIC);
	if (!fseek(out, 0, SEEK_SET))
		fwrite(&header, sizeof(header), 1, out);
}

bool luge_live_copy(int object, uint64_t max_bytes, FILE *out)
{
	char *path = luge_descriptor_path(object);
	uint64_t now_ns = luge_now_ns(CLOCK_MONOTONIC);
	struct luge_problem problem;
	struct luge_trace trace;
	bool is_sound = !luge_trace_load(&trace, path, &problem);

	if (is_sound && luge_trace_detail(&trace) == LUGE_DETAIL_CALLS)
		luge_snapshot_write(
			&trace, LUGE_MAX(now_ns, trace.process.start.ns + trace.duration_ns), out);
	else if (is_sound)
		copy_chunks(object, max_bytes, out);
	luge_trace_release(&trace);
	free(path);
	return is_sound;
}
