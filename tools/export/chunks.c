#include "export/chunks.h"

#include <stdlib.h>
#include <string.h>

#include "format/chunk.h"
#include "ui/fail.h"

enum {
	PACKER_ALIGNMENT = 64
};

struct luge_packer *luge_packer_new(void)
{
	return luge_packer_init(luge_need(aligned_alloc(
		PACKER_ALIGNMENT, (size_t)luge_align_up(luge_packer_bytes(), PACKER_ALIGNMENT))));
}

static struct luge_chunk *add_zeroed(struct luge_bytes *out, size_t bytes_after_header)
{
	size_t bytes = (size_t)luge_align_up(sizeof(struct luge_chunk) + bytes_after_header,
					     LUGE_CHUNK_ALIGNMENT);

	return memset(luge_need(luge_bytes_extend(out, bytes)), 0, bytes);
}

void luge_put_chunk(struct luge_bytes *out, enum luge_chunk_type type, const void *record,
		    size_t record_bytes, const void *tail, size_t tail_bytes)
{
	struct luge_chunk *chunk = add_zeroed(out, record_bytes + tail_bytes);

	memcpy(mempcpy(chunk + 1, record, record_bytes), tail, tail_bytes);
	luge_chunk_seal(chunk, type, record_bytes + tail_bytes, 0);
}

void luge_put_note(struct luge_bytes *out, const char *text)
{
	luge_put_chunk(out, LUGE_CHUNK_NOTE, text, strlen(text), "", 1);
}

void luge_put_command_snapshot(struct luge_bytes *out, const struct luge_trace *trace)
{
	const struct luge_snapshot_record record = {.cause = LUGE_SNAPSHOT_BY_COMMAND};

	if (!trace->snapshot.trigger)
		luge_put_chunk(out, LUGE_CHUNK_SNAPSHOT, &record, sizeof(record), "", 1);
}

void *luge_put_mapped_chunk(struct luge_bytes *out, enum luge_chunk_type type, size_t content_bytes)
{
	struct luge_mapped_record record = {.state_offset = LUGE_HEADER_BYTES + out->size +
							    sizeof(struct luge_chunk) +
							    sizeof(record),
					    .content_bytes = content_bytes};
	struct luge_chunk *chunk =
		add_zeroed(out, sizeof(record) + LUGE_STATE_BYTES + content_bytes);
	void *state = mempcpy(chunk + 1, &record, sizeof(record));

	luge_chunk_seal(chunk, type, sizeof(record), LUGE_STATE_BYTES + content_bytes);
	return state;
}

void luge_write_header(struct luge_header *header, uint64_t chunk_bytes, FILE *out)
{
	memcpy(header->magic, LUGE_FILE_MAGIC, sizeof(header->magic));
	header->major = LUGE_FORMAT_MAJOR;
	header->header_bytes = LUGE_HEADER_BYTES;
	header->committed_bytes = LUGE_HEADER_BYTES + chunk_bytes;
	fwrite(header, sizeof(*header), 1, out);
}
