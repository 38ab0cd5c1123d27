#include "writers/trace.h"

#include <errno.h>
#include <string.h>

#include "format/chunk.h"
#include "format/stop.h"
#include "log.h"
#include "platform/lock.h"
#include "platform/memory.h"
#include "queue/cursor.h"

/*
 * Appends take a lock, as the file system would anyway. Only the last chunk can then be torn, and
 * the reader can tell a write that was in progress from damage.
 */
static struct luge_lock lock;
static struct luge_sink *sink; /* NULL unless this process has a trace of its own */
static struct luge_header *header;
static uint64_t size_bytes;
static uint64_t size_limit_bytes;
static bool stopped;

void luge_trace_sign_header(struct luge_header *page, uint64_t committed_bytes)
{
	page->major = LUGE_FORMAT_MAJOR;
	page->minor = LUGE_FORMAT_MINOR;
	page->header_bytes = LUGE_HEADER_BYTES;
	atomic_store_explicit(&page->committed_bytes, committed_bytes, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	memcpy(page->magic, LUGE_FILE_MAGIC, sizeof(page->magic));
}

struct luge_header *luge_trace_header(void)
{
	return header;
}

struct luge_control *luge_trace_control(void)
{
	return sink ? &header->control : NULL;
}

int luge_trace_open(struct luge_sink *new_sink, uint64_t max_bytes)
{
	void *page = NULL;
	int error = new_sink->ops->map(new_sink, 0, LUGE_HEADER_BYTES, &page);

	if (error) {
		new_sink->ops->close(new_sink, true);
		return error;
	}
	if (header)
		luge_memory_unmap(header, LUGE_HEADER_BYTES);
	header = page;
	luge_trace_sign_header(header, LUGE_HEADER_BYTES);

	sink = new_sink;
	size_bytes = LUGE_HEADER_BYTES;
	size_limit_bytes = max_bytes;
	stopped = false;
	return 0;
}

static void stop_locked(enum luge_stop_cause cause, int error)
{
	struct luge_problem problem;

	if (stopped || !sink)
		return;
	stopped = true;
	header->stop_errno = (uint32_t)-error;
	atomic_store_explicit(&header->stop_cause, cause, memory_order_release);
	luge_gate_set(LUGE_GATE_STOPPED, 0);
	luge_stop_describe(&problem, cause, error);
	luge_log(LUGE_LOG_WARN, "%s: recording stopped and the program runs on: %s", sink->name,
		 problem.text);
}

void luge_trace_stop(enum luge_stop_cause cause, int error)
{
	luge_lock_acquire(&lock);
	stop_locked(cause, error);
	luge_lock_release(&lock);
}

/* The chunk's mapped part, if it has one, ends with `mapping_bytes` that go to *pages. */
static int append_locked(const struct luge_chunk *chunk, size_t mapping_bytes, void **pages)
{
	uint64_t end = size_bytes + luge_chunk_span(chunk);
	int error = 0;

	if (end > size_limit_bytes)
		stop_locked(LUGE_STOP_MAX_SIZE, 0);
	if (stopped || !sink)
		return -ECANCELED;
	if (pages)
		error = sink->ops->map(sink, end - mapping_bytes, mapping_bytes, pages);
	if (!error)
		error = sink->ops->write(sink, size_bytes, chunk,
					 sizeof(*chunk) + chunk->payload_bytes);
	if (error) {
		stop_locked(sink->failure, error);
		return -ECANCELED;
	}
	/* Not `end`: the padding is in the file only once another chunk follows. */
	atomic_store_explicit(&header->committed_bytes,
			      size_bytes + sizeof(*chunk) + chunk->payload_bytes +
				      chunk->mapped_bytes,
			      memory_order_release);
	size_bytes = end;
	return 0;
}

int luge_trace_append(const struct luge_chunk *chunk)
{
	int error;

	luge_lock_acquire(&lock);
	error = append_locked(chunk, 0, NULL);
	luge_lock_release(&lock);
	return error;
}

size_t luge_trace_ring_mapping_bytes(size_t ring_bytes)
{
	return LUGE_RING_STATE_BYTES + ring_bytes;
}

int luge_trace_add_ring(size_t ring_bytes, void **pages)
{
	size_t mapping_bytes = luge_trace_ring_mapping_bytes(ring_bytes);
	struct {
		struct luge_chunk chunk;
		struct luge_ring_record record;
	} ring = {.record.ring_bytes = ring_bytes};
	uint64_t payload_end;
	int error;

	luge_lock_acquire(&lock);
	payload_end = size_bytes + sizeof(ring);
	ring.record.state_offset = luge_align_up(payload_end, luge_page_bytes());
	luge_chunk_seal(&ring.chunk, LUGE_CHUNK_RING, sizeof(ring.record),
			(size_t)(ring.record.state_offset - payload_end) + mapping_bytes);
	error = append_locked(&ring.chunk, mapping_bytes, pages);
	luge_lock_release(&lock);
	return error;
}

void luge_trace_retain(void)
{
	luge_lock_acquire(&lock);
	if (sink && !stopped)
		sink->ops->retain(sink);
	luge_lock_release(&lock);
}

void luge_trace_count_lost(void)
{
	size_t index = (size_t)(luge_hash((uintptr_t)&luge_cursor, 16) % LUGE_LOST_COUNTERS);

	if (sink)
		atomic_fetch_add_explicit(&header->lost[index].events, 1, memory_order_relaxed);
}

void luge_trace_mark_exit(int status, uint64_t now_ns)
{
	if (!sink)
		return;
	header->end_ns = now_ns;
	header->status = (uint8_t)status;
	atomic_thread_fence(memory_order_release);
	header->ending = LUGE_ENDING_EXIT;
}

bool luge_trace_disown(void)
{
	bool was_recording = sink && !stopped;

	if (sink)
		sink->ops->close(sink, false);
	sink = NULL;
	lock = (struct luge_lock){0};
	return was_recording;
}

void luge_trace_count_untraced_child(void)
{
	if (header)
		atomic_fetch_add_explicit(&header->untraced_children, 1, memory_order_relaxed);
}
