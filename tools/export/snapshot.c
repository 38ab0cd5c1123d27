#include "export/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
#include "format/pack.h"
#include "reader/loader.h"

enum {
	PACKER_ALIGNMENT = 64
};

struct writer {
	const struct luge_trace *trace;
	int fd;
	struct luge_packer *packer;
	struct luge_slot *slots;
	uint8_t *packed;
	struct luge_bytes added; /* the chunks that the source does not have */
};

static const char padding[LUGE_CHUNK_ALIGNMENT];

static size_t padding_bytes(const struct luge_chunk *chunk)
{
	return (size_t)luge_chunk_span(chunk) - sizeof(*chunk) - chunk->payload_bytes;
}

/* The payload is a record and its tail. */
static void add_chunk(struct writer *writer, enum luge_chunk_type type, const void *record,
		      size_t record_bytes, const void *tail, size_t tail_bytes)
{
	struct luge_chunk *chunk = luge_need(
		luge_bytes_extend(&writer->added, sizeof(*chunk) + record_bytes + tail_bytes));

	memcpy(mempcpy(chunk + 1, record, record_bytes), tail, tail_bytes);
	luge_chunk_seal(chunk, type, record_bytes + tail_bytes, 0);
	luge_bytes_put(&writer->added, padding, padding_bytes(chunk));
}

static void add_note(struct writer *writer, const char *text)
{
	add_chunk(writer, LUGE_CHUNK_NOTE, text, strlen(text), "", 1);
}

static void add_tail(struct writer *writer, const struct luge_trace_thread *thread)
{
	const struct luge_trace_tail *tail = &thread->tail;
	struct luge_events_record record = {
		.thread = {.serial = thread->serial, .tid = thread->tid},
		.sequence = tail->sequence,
		.events_before = tail->events_before,
		.anchor = tail->anchor};

	memcpy(record.thread.name, thread->name, sizeof(record.thread.name));
	while (record.sequence - tail->sequence < tail->count) {
		size_t count = luge_tail_read(writer->fd, tail, record.sequence - tail->sequence,
					      writer->slots);
		const uint8_t *end;

		if (!count)
			luge_fail(LUGE_EXIT_FAILURE, "%s shrank while luge read it; try again",
				  writer->trace->path);
		record.slot_count = (uint32_t)count;
		record.event_count = 0;
		for (size_t i = 0; i < count; i++)
			record.event_count += luge_slot_is_event(luge_slot_kind(&writer->slots[i]));
		luge_packer_begin(writer->packer);
		luge_packer_add(writer->packer, writer->slots, count);
		end = luge_packer_finish(writer->packer, writer->packed);
		add_chunk(writer, LUGE_CHUNK_EVENTS, &record, sizeof(record), writer->packed,
			  (size_t)(end - writer->packed));
		record.sequence += count;
		record.events_before += record.event_count;
	}
}

static void add_chunks(struct writer *writer)
{
	const struct luge_snapshot_record record = {.cause = LUGE_SNAPSHOT_BY_COMMAND};
	const struct luge_trace *trace = writer->trace;

	if (!trace->snapshot.trigger)
		add_chunk(writer, LUGE_CHUNK_SNAPSHOT, &record, sizeof(record), "", 1);
	if (trace->is_damaged)
		add_note(writer, "it is a copy of a cut or damaged trace, and has what was sound");
	for (size_t i = 0; i < trace->copy_failures.count; i++)
		add_note(writer, trace->copy_failures.items[i]);
	for (size_t i = 0; i < trace->threads.count; i++)
		add_tail(writer, &trace->threads.items[i]);
	luge_need(writer->added.failed ? NULL : writer);
}

/* The sound chunks that were loaded, less the rings. With no stream, it only gives their size. */
static uint64_t copy_chunks(const struct writer *writer, FILE *out)
{
	struct luge_chunks chunks = {.fd = writer->fd,
				     .offset = LUGE_HEADER_BYTES,
				     .file_bytes = writer->trace->read_bytes,
				     .committed_bytes = writer->trace->read_bytes,
				     .payload.allocator = &luge_libc_allocator};
	struct luge_trace known_damage = {0};
	struct luge_chunk chunk;
	uint64_t bytes = 0;

	while (luge_chunks_next(&chunks, &known_damage, &chunk)) {
		if (chunk.mapped_bytes)
			continue;
		bytes += luge_chunk_span(&chunk);
		if (!out)
			continue;
		fwrite(&chunk, sizeof(chunk), 1, out);
		fwrite(chunks.payload.data, 1, chunk.payload_bytes, out);
		fwrite(padding, 1, padding_bytes(&chunk), out);
	}
	luge_trace_release(&known_damage);
	luge_bytes_release(&chunks.payload);
	return bytes;
}

static void write_header(const struct luge_trace *trace, uint64_t end_ns, uint64_t chunk_bytes,
			 FILE *out)
{
	struct luge_header header = {
		.major = LUGE_FORMAT_MAJOR,
		.minor = trace->minor,
		.header_bytes = LUGE_HEADER_BYTES,
		.committed_bytes = LUGE_HEADER_BYTES + chunk_bytes,
		.end_ns = end_ns,
		.ending = LUGE_ENDING_SNAPSHOT,
		.stop_cause = trace->stop_cause,
		.stop_errno = trace->stop_errno,
		.untraced_children = trace->untraced_children,
		.snapshots_written = trace->snapshots_written,
		.triggers_held_back = trace->triggers_held_back,
		.lost = {{.events = trace->late_events}},
	};

	memcpy(header.magic, LUGE_FILE_MAGIC, sizeof(header.magic));
	fwrite(&header, sizeof(header), 1, out);
}

void luge_snapshot_write(const struct luge_trace *trace, uint64_t end_ns, FILE *out)
{
	void *packer_memory = luge_need(aligned_alloc(
		PACKER_ALIGNMENT, (size_t)luge_align_up(luge_packer_bytes(), PACKER_ALIGNMENT)));
	struct writer writer = {
		.trace = trace,
		.packer = luge_packer_init(packer_memory),
		.slots = luge_new(LUGE_BUFFER_MAX_SLOTS, sizeof(*writer.slots)),
		.packed = luge_new(LUGE_PACKED_MAX_BYTES, 1),
		.added.allocator = &luge_libc_allocator,
	};
	uint64_t copied_bytes;

	writer.fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (writer.fd < 0)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot open %s again: %s; leave it in place while luge reads",
			  trace->path, luge_error_text(-errno));
	add_chunks(&writer);
	copied_bytes = copy_chunks(&writer, NULL);
	write_header(trace, end_ns, copied_bytes + writer.added.size, out);
	if (copy_chunks(&writer, out) != copied_bytes)
		luge_fail(LUGE_EXIT_FAILURE, "%s was rewritten while luge read it; try again",
			  trace->path);
	if (writer.added.size)
		fwrite(writer.added.data, 1, writer.added.size, out);
	close(writer.fd);
	luge_bytes_release(&writer.added);
	free(writer.packed);
	free(writer.slots);
	free(packer_memory);
}
