#include "lib/write/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
#include "lib/trace/loader.h"
#include "lib/trace/runs.h"
#include "lib/write/chunks.h"
#include "lib/write/profile.h"

struct snapshot_writer {
	const struct luge_tracefile *trace;
	int fd;
	struct luge_packer *packer;
	struct luge_slot *slots;
	struct luge_bytes added; /* the chunks that the source does not have */
};

static const char padding[LUGE_CHUNK_ALIGNMENT];

static size_t padding_bytes(const struct luge_chunk *chunk)
{
	return (size_t)luge_chunk_span(chunk) - sizeof(*chunk) - chunk->payload_bytes;
}

static void add_tail(struct snapshot_writer *writer, const struct luge_tracefile_thread *thread)
{
	const struct luge_tracefile_tail *tail = &thread->tail;
	struct luge_events_record record = {
		.thread = {.serial = thread->serial, .tid = thread->tid},
		.sequence = tail->sequence,
		.events_before = tail->events_before,
		.anchor = tail->anchor};

	memcpy(record.thread.name, thread->name, sizeof(record.thread.name));
	while (record.sequence - tail->sequence < tail->count) {
		size_t count = luge_tail_read(writer->fd, tail, record.sequence - tail->sequence,
					      writer->slots);

		if (!count)
			luge_fail(LUGE_EXIT_FAILURE, "%s shrank while luge read it; try again",
				  writer->trace->path);
		luge_put_events(&writer->added, writer->packer, &record, writer->slots, count);
	}
}

static void add_chunks(struct snapshot_writer *writer)
{
	const struct luge_tracefile *trace = writer->trace;

	luge_put_command_snapshot(&writer->added, trace);
	if (trace->change_log.size > LUGE_PAYLOAD_MAX_BYTES)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s has too many functions patched one by one to copy; read it in place",
			  trace->path);
	if (trace->change_log.size)
		luge_put_chunk(&writer->added, LUGE_CHUNK_CHANGE_LOG_COPY, trace->change_log.data,
			       trace->change_log.size, "", 0);
	if (trace->is_damaged)
		luge_put_warning(&writer->added,
				 "it is a copy of a cut or damaged trace, and has what was sound");
	for (size_t i = 0; i < trace->copy_failures.count; i++)
		luge_put_warning(&writer->added, trace->copy_failures.items[i]);
	for (size_t i = 0; i < trace->threads.count; i++)
		add_tail(writer, &trace->threads.items[i]);
}

/*
 * The sound chunks that were loaded, less those that are made anew. With no stream, it only gives
 * their size.
 */
static uint64_t copy_chunks(const struct snapshot_writer *writer, FILE *out)
{
	struct luge_chunks chunks = {.fd = writer->fd,
				     .offset = LUGE_HEADER_BYTES,
				     .file_bytes = writer->trace->read_bytes,
				     .committed_bytes = writer->trace->read_bytes,
				     .payload.allocator = &luge_libc_allocator};
	struct luge_tracefile known_damage = {0};
	struct luge_chunk chunk;
	uint64_t bytes = 0;

	while (luge_chunks_next(&chunks, &known_damage, &chunk)) {
		if (chunk.mapped_bytes || chunk.type == LUGE_CHUNK_CHANGE_LOG_COPY)
			continue;
		bytes += luge_chunk_span(&chunk);
		if (!out)
			continue;
		fwrite(&chunk, sizeof(chunk), 1, out);
		fwrite(chunks.payload.data, 1, chunk.payload_bytes, out);
		fwrite(padding, 1, padding_bytes(&chunk), out);
	}
	luge_tracefile_release(&known_damage);
	luge_bytes_release(&chunks.payload);
	return bytes;
}

static void write_header(const struct luge_tracefile *trace, uint64_t end_ns, uint64_t chunk_bytes,
			 FILE *out)
{
	struct luge_header header = {
		.end_ns = end_ns,
		.ending = LUGE_ENDING_SNAPSHOT,
		.stop_cause = trace->stop_cause,
		.stop_errno = trace->stop_errno,
		.shortages = trace->shortages,
		.forgotten_events = trace->forgotten_events,
		.untraced_children = trace->untraced_children,
		.snapshots_written = trace->snapshots_written,
		.triggers_held_back = trace->triggers_held_back,
		.flags = (trace->is_summed ? LUGE_HEADER_SUMMED : 0) |
			 (trace->is_partial || trace->is_damaged ? LUGE_HEADER_PARTIAL : 0),
		.processes = trace->is_summed ? trace->process_count : 0,
		.lost = {{.events = trace->late_events}},
	};

	luge_write_header(&header, chunk_bytes, out);
}

static void copy(const struct luge_tracefile *trace, int fd, uint64_t end_ns, FILE *out)
{
	struct snapshot_writer writer = {
		.trace = trace,
		.fd = fd,
		.packer = luge_packer_new(),
		.slots = luge_xcalloc(LUGE_BUFFER_MAX_SLOTS, sizeof(*writer.slots)),
		.added.allocator = &luge_libc_allocator,
	};
	uint64_t copied_bytes;

	add_chunks(&writer);
	copied_bytes = copy_chunks(&writer, NULL);
	if (luge_tracefile_level(trace) != LUGE_DATA_CALLS)
		luge_put_profile(&writer.added, LUGE_HEADER_BYTES + copied_bytes,
				 trace->process.mode, &trace->profile);
	write_header(trace, end_ns, copied_bytes + writer.added.size, out);
	if (copy_chunks(&writer, out) != copied_bytes)
		luge_fail(LUGE_EXIT_FAILURE, "%s was rewritten while luge read it; try again",
			  trace->path);
	if (writer.added.size)
		fwrite(writer.added.data, 1, writer.added.size, out);
	luge_bytes_release(&writer.added);
	free(writer.slots);
	free(writer.packer);
}

void luge_snapshot_write(const struct luge_tracefile *trace, uint64_t loaded_ns, FILE *out)
{
	uint64_t end_ns = LUGE_MAX(loaded_ns, trace->process.start.ns + trace->duration_ns);
	int fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot open %s again: %s; leave it in place while luge reads",
			  trace->path, luge_error_text(-errno));
	copy(trace, fd, end_ns, out);
	close(fd);
}
