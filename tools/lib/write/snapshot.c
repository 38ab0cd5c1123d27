#include "lib/write/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
#include "format/index.h"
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

static void add_chunks(struct snapshot_writer *writer, bool is_damaged)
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
	if (is_damaged)
		luge_put_warning(&writer->added,
				 "it is a copy of a cut or damaged trace, and has what was sound");
	for (size_t i = 0; i < trace->copy_failures.count; i++)
		luge_put_warning(&writer->added, trace->copy_failures.items[i]);
	for (size_t i = 0; i < trace->threads.count; i++)
		add_tail(writer, &trace->threads.items[i]);
}

/* The outcome of one pass over the source. */
struct copied {
	uint64_t bytes;
	uint64_t index_offset;
	bool is_damaged; /* loading does not see damage in what an index covers */
};

static void put_index(struct luge_indexer *indexer, struct copied *copied, FILE *out)
{
	struct luge_section_end end =
		luge_indexer_close(indexer, LUGE_HEADER_BYTES + copied->bytes);

	copied->bytes += end.bytes;
	copied->index_offset = end.index_offset;
	if (out)
		fwrite(end.list, 1, end.bytes, out);
}

static bool is_made_anew(const struct luge_chunk *chunk)
{
	return chunk->mapped_bytes || chunk->type == LUGE_CHUNK_CHANGE_LOG_COPY ||
	       chunk->type == LUGE_CHUNK_LIST || chunk->type == LUGE_CHUNK_INDEX;
}

/* The sound chunks that were loaded, with a new index. With no stream, it only measures them. */
static struct copied copy_chunks(const struct snapshot_writer *writer, FILE *out)
{
	struct luge_indexer *indexer = luge_xcalloc(1, sizeof(*indexer));
	struct luge_chunks chunks = {.fd = writer->fd,
				     .offset = LUGE_HEADER_BYTES,
				     .file_bytes = writer->trace->read_bytes,
				     .committed_bytes = writer->trace->read_bytes};
	struct copied copied = {.is_damaged = writer->trace->is_damaged};
	struct luge_chunk chunk;
	uint64_t offset;

	luge_indexer_init(indexer);
	for (int result; (result = luge_chunks_next(&chunks, &offset, &chunk));) {
		if (result == -ENOMEM)
			luge_fail_out_of_memory();
		copied.is_damaged |= result < 0;
		if (result < 0 || is_made_anew(&chunk))
			continue;
		if (luge_indexer_is_full(indexer))
			put_index(indexer, &copied, out);
		luge_indexer_add(indexer, LUGE_HEADER_BYTES + copied.bytes, &chunk, chunks.payload);
		copied.bytes += luge_chunk_span(&chunk);
		if (!out)
			continue;
		fwrite(&chunk, sizeof(chunk), 1, out);
		fwrite(chunks.payload, 1, chunk.payload_bytes, out);
		fwrite(padding, 1, padding_bytes(&chunk), out);
	}
	if (luge_indexer_has_remainder(indexer))
		put_index(indexer, &copied, out);
	luge_chunks_release(&chunks);
	free(indexer);
	return copied;
}

static void write_header(const struct snapshot_writer *writer, uint64_t end_ns,
			 struct copied copied, FILE *out)
{
	struct luge_header header;

	luge_header_describe(&header, writer->trace);
	header.end_ns = end_ns;
	header.ending = LUGE_ENDING_SNAPSHOT;
	header.flags |= copied.is_damaged ? LUGE_HEADER_PARTIAL : 0;
	header.index_offset = copied.index_offset;
	luge_write_header(&header, copied.bytes + writer->added.size, out);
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
	struct copied copied = copy_chunks(&writer, NULL);

	add_chunks(&writer, copied.is_damaged);
	if (luge_tracefile_level(trace) != LUGE_DATA_CALLS)
		luge_put_profile(&writer.added, LUGE_HEADER_BYTES + copied.bytes,
				 trace->process.mode, &trace->profile);
	write_header(&writer, end_ns, copied, out);
	if (copy_chunks(&writer, out).bytes != copied.bytes)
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
