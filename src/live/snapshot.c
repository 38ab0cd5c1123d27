#include "live/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "clock/clock.h"
#include "format/chunk.h"
#include "log.h"
#include "options/output_path.h"
#include "platform/file_sink.h"
#include "threads/pool.h"
#include "writers/catalog.h"
#include "writers/ring.h"
#include "writers/trace.h"

enum phase {
	IDLE,
	CLAIMED, /* the request is being filled in */
	PENDING,
};

struct output {
	uint64_t size_bytes;
	uint64_t committed_bytes;
	int error;
};

static _Atomic unsigned phase;
static struct luge_lock writing;
static struct luge_file_sink draft_file;
static uint32_t last_number;
static const char *ring_path;
static const struct luge_chunk *process;
static struct {
	struct luge_chunk chunk;
	struct luge_snapshot_record record;
	char trigger[1024];
} request;

void luge_snapshot_init(const char *trace_path, const struct luge_chunk *process_chunk)
{
	ring_path = trace_path;
	process = process_chunk;
}

void luge_snapshot_forget(void)
{
	last_number = 0;
	writing = (struct luge_lock){0};
	if (atomic_exchange(&phase, IDLE) == IDLE)
		return;
	if (draft_file.sink.ops)
		draft_file.sink.ops->close(&draft_file.sink, false);
	luge_ring_freeze();
	for (struct luge_piece *piece = luge_ring_thaw(); piece;)
		piece = luge_ring_free_piece(piece);
}

bool luge_snapshot_request(const struct luge_snapshot_record *record, struct luge_span trigger)
{
	unsigned expected = IDLE;

	if (!atomic_compare_exchange_strong(&phase, &expected, CLAIMED))
		return false;
	luge_ring_freeze();
	request.record = *record;
	request.record.number = ++last_number;
	snprintf(request.trigger, sizeof(request.trigger), "%.*s", LUGE_SPAN_ARGS(trigger));
	luge_chunk_seal(&request.chunk, LUGE_CHUNK_SNAPSHOT,
			sizeof(request.record) + strlen(request.trigger) + 1, 0);
	atomic_store(&phase, PENDING);
	return true;
}

static void put(struct output *output, uint64_t offset, const void *data, size_t bytes)
{
	if (!output->error)
		output->error = draft_file.sink.ops->write(&draft_file.sink, offset, data, bytes);
}

static void append(const struct luge_chunk *chunk, void *context)
{
	struct output *output = context;

	put(output, output->size_bytes, chunk, sizeof(*chunk) + chunk->payload_bytes);
	output->committed_bytes = output->size_bytes + sizeof(*chunk) + chunk->payload_bytes;
	output->size_bytes += luge_chunk_span(chunk);
}

static void write_content(struct output *output, const struct luge_piece *pieces, uint64_t taken_ns,
			  struct luge_scratch *scratch)
{
	struct luge_header header = {.end_ns = taken_ns, .ending = LUGE_ENDING_SNAPSHOT};

	output->size_bytes = LUGE_HEADER_BYTES;
	append(process, output);
	luge_catalog_each(append, output);
	append(&request.chunk, output);
	for (const struct luge_piece *piece = pieces; piece && !output->error;
	     piece = piece->next) {
		scratch->events = piece->record;
		luge_packer_begin(scratch->packer);
		luge_packer_add(scratch->packer, piece->slots, piece->record.slot_count);
		luge_stream_seal(scratch);
		append(&scratch->chunk, output);
	}
	luge_trace_sign_header(&header, output->committed_bytes);
	put(output, 0, &header, sizeof(header));
}

/* Gives the finished draft the first free name, which is left in `path`. */
static int publish(const char *draft, const char *wanted, char path[PATH_MAX])
{
	int error = -EEXIST;

	memcpy(path, wanted, strlen(wanted) + 1);
	for (unsigned number = 1; error == -EEXIST; number++) {
		error = (int)LUGE_SYSCALL(renameat2, AT_FDCWD, draft, AT_FDCWD, path,
					  RENAME_NOREPLACE);
		/* Some network file systems have links, but not that flag. */
		if (error == -EINVAL)
			error = (int)LUGE_SYSCALL(linkat, AT_FDCWD, draft, AT_FDCWD, path, 0);
		if (error == -EEXIST && luge_output_number(wanted, number, path) < 0)
			error = -ENAMETOOLONG;
	}
	return error;
}

/* It is written under another name, so that whoever watches the folder never sees half of it. */
static int write_file(const struct luge_piece *pieces, uint64_t taken_ns,
		      struct luge_scratch *scratch, char path[PATH_MAX])
{
	struct output output = {0};
	char wanted[PATH_MAX];
	int stem = (int)luge_output_stem_length(ring_path);
	int length = snprintf(path, PATH_MAX, "%.*s.snapshot-%u.luge.part", stem, ring_path,
			      request.record.number);
	int error =
		length < PATH_MAX ? luge_file_sink_create(&draft_file, path, false) : -ENAMETOOLONG;

	if (error)
		return error;
	snprintf(wanted, sizeof(wanted), "%.*s", length - (int)strlen(".part"), path);
	write_content(&output, pieces, taken_ns, scratch);
	draft_file.sink.ops->close(&draft_file.sink, false);
	error = output.error ? output.error : publish(draft_file.path, wanted, path);
	if (luge_file_is(AT_FDCWD, draft_file.path, &draft_file.identity))
		LUGE_SYSCALL(unlinkat, AT_FDCWD, draft_file.path, 0);
	return error;
}

static int write_requested(struct luge_scratch *scratch)
{
	struct luge_piece *pieces;
	char path[PATH_MAX];
	int error;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		if (thread->in_trace)
			luge_ring_collect(&thread->stream);
	}
	pieces = luge_ring_thaw();
	error = write_file(pieces, luge_clock_monotonic_ns(), scratch, path);
	while (pieces)
		pieces = luge_ring_free_piece(pieces);
	if (error) {
		luge_log(
			LUGE_LOG_WARN,
			"cannot write the snapshot %s: %s; give the process room and write access beside its ring",
			path, luge_error_text(error));
	} else {
		atomic_fetch_add(&luge_trace_header()->snapshots_written, 1);
		luge_log(LUGE_LOG_INFO, "wrote the snapshot %s", path);
	}
	atomic_store(&phase, IDLE);
	return error;
}

int luge_snapshot_write_pending(struct luge_scratch *scratch)
{
	int error = 0;

	if (atomic_load(&phase) == IDLE)
		return 0;
	luge_lock_acquire(&writing);
	if (atomic_load(&phase) == PENDING)
		error = write_requested(scratch);
	luge_lock_release(&writing);
	return error;
}

int luge_snapshot_write_now(struct luge_scratch *scratch)
{
	const struct luge_snapshot_record record = {.cause = LUGE_SNAPSHOT_BY_PROGRAM};
	int error;

	luge_lock_acquire(&writing);
	while (!luge_snapshot_request(&record, luge_span_of(""))) {
		if (atomic_load(&phase) == PENDING)
			write_requested(scratch);
		else
			LUGE_SYSCALL(sched_yield, 0);
	}
	error = write_requested(scratch);
	luge_lock_release(&writing);
	return error;
}
