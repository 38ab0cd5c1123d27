#include "writers/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "clock/clock.h"
#include "format/chunk.h"
#include "format/stop.h"
#include "options/output_path.h"
#include "os/log.h"
#include "record/destination.h"
#include "record/pool.h"
#include "record/workspace.h"
#include "sinks/draft.h"
#include "sinks/file_sink.h"
#include "sinks/publish.h"
#include "trace/changes.h"
#include "trace/clock_jumps.h"
#include "trace/metadata.h"
#include "trace/trace.h"
#include "writers/history.h"

enum phase {
	IDLE,
	CLAIMED, /* the request is being filled in */
	PENDING,
};

struct history {
	struct luge_piece *pieces;
	uint64_t taken_ns;
};

struct output {
	struct luge_sink *sink;
	uint64_t size_bytes;
	uint64_t committed_bytes;
	int error;
};

static _Atomic unsigned phase;
static struct luge_lock writing;
static struct luge_file_sink draft_file;
static struct luge_memory_sink draft_object;
static uint32_t last_number;
static const char *ring_name;
static struct {
	struct luge_chunk chunk;
	struct luge_snapshot_record record;
	char label[1024];
} request;
static struct luge_snapshot_receipt request_receipt;

void luge_snapshot_init(const char *trace_name)
{
	ring_name = trace_name;
}

void luge_snapshot_after_fork_child(void)
{
	last_number = 0;
	writing = (struct luge_lock){0};
	if (atomic_exchange(&phase, IDLE) == IDLE)
		return;
	if (draft_file.sink.ops)
		draft_file.sink.ops->close(&draft_file.sink, false);
	if (draft_object.sink.ops)
		draft_object.sink.ops->close(&draft_object.sink, false);
	luge_history_freeze();
	for (struct luge_piece *piece = luge_history_thaw(); piece;)
		piece = luge_history_free_piece(piece);
}

bool luge_snapshot_request(const struct luge_snapshot_record *record, struct luge_span label,
			   struct luge_snapshot_receipt receipt)
{
	unsigned expected = IDLE;

	if (!atomic_compare_exchange_strong(&phase, &expected, CLAIMED))
		return false;
	luge_history_freeze();
	request_receipt = receipt;
	request.record = *record;
	request.record.number = ++last_number;
	snprintf(request.label, sizeof(request.label), "%.*s", LUGE_SPAN_ARGS(label));
	luge_chunk_seal(&request.chunk, LUGE_CHUNK_SNAPSHOT,
			sizeof(request.record) + strlen(request.label) + 1, 0);
	atomic_store(&phase, PENDING);
	return true;
}

static void put(struct output *output, uint64_t offset, const void *data, size_t bytes)
{
	if (!output->error)
		output->error = output->sink->ops->write(output->sink, offset, data, bytes);
}

static void append(const struct luge_chunk *chunk, void *context)
{
	struct output *output = context;

	put(output, output->size_bytes, chunk, sizeof(*chunk) + chunk->payload_bytes);
	output->committed_bytes = output->size_bytes + sizeof(*chunk) + chunk->payload_bytes;
	output->size_bytes += luge_chunk_span(chunk);
}

static int write_content(struct luge_sink *sink, const struct history *history)
{
	struct luge_scratch *scratch = luge_scratch();
	struct luge_header header = {.end_ns = history->taken_ns, .ending = LUGE_ENDING_SNAPSHOT};
	struct output output = {.sink = sink, .size_bytes = LUGE_HEADER_BYTES};

	append(luge_destination_process_chunk(), &output);
	luge_metadata_each(append, &output);
	luge_clock_jumps_each(append, &output);
	if (luge_changes_copy(append, &output) < 0)
		return -ENOMEM;
	append(&request.chunk, &output);
	for (const struct luge_piece *piece = history->pieces; piece && !output.error;
	     piece = piece->next) {
		scratch->events = piece->record;
		luge_packer_begin(scratch->packer);
		luge_packer_add(scratch->packer, piece->slots, piece->record.slot_count);
		luge_stream_seal(0);
		append(&scratch->chunk, &output);
	}
	luge_trace_copy_losses(&header);
	luge_trace_sign_header(&header, output.committed_bytes);
	put(&output, 0, &header, sizeof(header));
	return output.error;
}

static int write_file(const struct history *history, char path[PATH_MAX])
{
	char wanted[PATH_MAX];
	int error;

	memcpy(wanted, path, strlen(path) + 1);
	error = snprintf(path, PATH_MAX, "%s.part", wanted) < PATH_MAX
			? luge_file_sink_create(&draft_file, &(struct luge_file_plan){.path = path})
			: -ENAMETOOLONG;
	if (!error) {
		error = write_content(&draft_file.sink, history);
		draft_file.sink.ops->close(&draft_file.sink, false);
		error = error ? error
			      : luge_draft_name((struct luge_draft){.path = draft_file.path},
						wanted, path);
		if (luge_file_is(AT_FDCWD, draft_file.path, &draft_file.identity))
			LUGE_SYSCALL(unlinkat, AT_FDCWD, draft_file.path, 0);
	}
	if (error)
		luge_log(
			LUGE_LOG_WARN,
			"cannot write the snapshot %s: %s; give the process room and write access beside its ring",
			path, luge_error_text(error));
	return error;
}

static int write_object(const struct history *history, const char *name)
{
	struct luge_problem problem;
	int error = luge_publish_prepare(&draft_object, name);

	if (error) {
		luge_log(
			LUGE_LOG_WARN,
			"cannot create the snapshot %s: %s; leave the process memory, and two descriptors free",
			name, luge_error_text(error));
		return error;
	}
	error = write_content(&draft_object.sink, history);
	if (error) {
		luge_stop_describe(&problem, draft_object.sink.failure, error);
		luge_log(LUGE_LOG_WARN, "cannot write the snapshot %s: %s", name, problem.text);
	} else {
		error = luge_publish_complete(&draft_object);
	}
	draft_object.sink.ops->close(&draft_object.sink, false);
	return error;
}

static int write_for_command(const struct history *history, const char *name)
{
	int error = (int)LUGE_SYSCALL(memfd_create, "luge-snapshot", MFD_CLOEXEC);

	if (error >= 0) {
		luge_file_sink_adopt(&draft_file, luge_file_move_high(error), "");
		error = write_content(&draft_file.sink, history);
		if (!error)
			error = luge_destination_given()->take_snapshot(draft_file.fd,
									request.record.number);
		draft_file.sink.ops->close(&draft_file.sink, false);
	}
	if (error)
		luge_log(
			LUGE_LOG_WARN,
			"cannot write the snapshot %s: %s; leave the process memory, and a descriptor free",
			name, luge_error_text(error));
	return error;
}

static int write_requested(void)
{
	bool is_own_file = !luge_destination_given() && !luge_publish_is_chosen();
	struct history history;
	char path[PATH_MAX];
	int error;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		if (thread->in_trace)
			luge_history_collect(&thread->stream);
	}
	history.pieces = luge_history_thaw();
	history.taken_ns = luge_clock_monotonic_ns();
	/* A path that is cut short here has no room for a draft's suffix either. */
	snprintf(path, sizeof(path), "%.*s.snapshot-%u.luge",
		 (int)luge_output_stem_length(ring_name), ring_name, request.record.number);
	if (luge_destination_given())
		error = write_for_command(&history, path);
	else
		error = is_own_file ? write_file(&history, path) : write_object(&history, path);
	while (history.pieces)
		history.pieces = luge_history_free_piece(history.pieces);
	if (!error) {
		atomic_fetch_add(&luge_trace_header()->snapshots_written, 1);
		luge_log(LUGE_LOG_INFO, "wrote the snapshot %s", path);
	}
	if (request_receipt.deliver)
		request_receipt.deliver(&request.record, request_receipt.note, error,
					error || !is_own_file ? NULL : path);
	atomic_store(&phase, IDLE);
	return error;
}

int luge_snapshot_write_pending(void)
{
	int error = 0;

	if (atomic_load(&phase) == IDLE)
		return 0;
	luge_lock_acquire(&writing);
	if (atomic_load(&phase) == PENDING)
		error = write_requested();
	luge_lock_release(&writing);
	return error;
}

int luge_snapshot_write_now(void)
{
	const struct luge_snapshot_record record = {.cause = LUGE_SNAPSHOT_BY_PROGRAM};
	int error;

	luge_lock_acquire(&writing);
	while (!luge_snapshot_request(&record, luge_span_of(""),
				      (struct luge_snapshot_receipt){0})) {
		if (atomic_load(&phase) == PENDING)
			write_requested();
		else
			LUGE_SYSCALL(sched_yield, 0);
	}
	error = write_requested();
	luge_lock_release(&writing);
	return error;
}
