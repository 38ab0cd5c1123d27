#include "trace/trace.h"

#include <errno.h>
#include <string.h>

#include "format/chunk.h"
#include "format/stop.h"
#include "log.h"
#include "platform/lock.h"
#include "platform/memory.h"
#include "queue/cursor.h"
#include "trace/sharing.h"

/*
 * Appends take a lock, as the file system would anyway. Only the last chunk can then be torn, and
 * the reader can tell a write that was in progress from damage.
 */
static struct luge_lock lock;
static struct luge_sink *sink; /* NULL unless this process has a trace of its own */
static struct luge_header *header;
static uint64_t committed_bytes;
static uint64_t size_limit_bytes;
static bool stopped;
static bool is_shared;

void luge_trace_sign_header(struct luge_header *page, uint64_t bytes)
{
	page->major = LUGE_FORMAT_MAJOR;
	page->minor = LUGE_FORMAT_MINOR;
	page->header_bytes = LUGE_HEADER_BYTES;
	atomic_store_explicit(&page->committed_bytes, bytes, memory_order_relaxed);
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

int luge_trace_open(struct luge_sink *new_sink, uint64_t max_bytes, unsigned flags)
{
	void *page = NULL;
	int error = new_sink->ops->map(new_sink, 0, LUGE_HEADER_BYTES, &page);

	is_shared = flags & LUGE_HEADER_SUMMED;
	if (error) {
		new_sink->ops->close(new_sink, !is_shared);
		return error;
	}
	if (header)
		luge_memory_unmap(header, LUGE_HEADER_BYTES);
	header = page;
	if (is_shared) {
		atomic_fetch_add_explicit(&header->processes, 1, memory_order_relaxed);
	} else {
		header->flags = flags;
		luge_trace_sign_header(header, LUGE_HEADER_BYTES);
	}

	sink = new_sink;
	committed_bytes = LUGE_HEADER_BYTES;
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
	luge_gate_close(LUGE_GATE_STOPPED);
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

static int check(int error)
{
	if (error)
		stop_locked(sink->failure, error);
	return error ? -ECANCELED : 0;
}

/* Takes the lock, and in a shared file the turn to append. Call end_turn() in any case. */
static int begin_turn(void)
{
	luge_lock_acquire(&lock);
	if (stopped || !sink)
		return -ECANCELED;
	return is_shared ? check(luge_sharing_begin_turn(&committed_bytes)) : 0;
}

static int end_turn(int result)
{
	if (sink && is_shared)
		luge_sharing_end_turn();
	luge_lock_release(&lock);
	return result;
}

static int map(struct luge_mapped *mapped)
{
	return check(sink->ops->map(sink, mapped->record.state_offset, luge_mapped_bytes(mapped),
				    &mapped->pages));
}

static uint64_t next_offset(void)
{
	return luge_align_up(committed_bytes, LUGE_CHUNK_ALIGNMENT);
}

/* `mapped` is NULL unless the chunk has a mapped part. */
static int append_in_turn(const struct luge_chunk *chunk, struct luge_mapped *mapped)
{
	size_t bytes = sizeof(*chunk) + chunk->payload_bytes;
	uint64_t end = next_offset() + bytes + chunk->mapped_bytes;

	if (end > size_limit_bytes) {
		stop_locked(LUGE_STOP_MAX_SIZE, 0);
		return -ECANCELED;
	}
	if ((mapped && map(mapped) < 0) ||
	    check(sink->ops->write(sink, next_offset(), chunk, bytes)) < 0)
		return -ECANCELED;
	/* If the program closed the descriptor, another process may have had a turn since. */
	if (is_shared &&
	    !atomic_compare_exchange_strong(&header->committed_bytes, &committed_bytes, end))
		return check(-EBADF);
	if (!is_shared)
		atomic_store_explicit(&header->committed_bytes, end, memory_order_release);
	committed_bytes = end;
	return 0;
}

int luge_trace_append(const struct luge_chunk *chunk)
{
	int error = begin_turn();

	if (!error && !(is_shared && luge_sharing_has(chunk)))
		error = append_in_turn(chunk, NULL);
	return end_turn(error);
}

static int append_mapped(enum luge_chunk_type type, size_t content_bytes,
			 struct luge_mapped *mapped)
{
	struct {
		struct luge_chunk chunk;
		struct luge_mapped_record record;
	} added;
	uint64_t payload_end = next_offset() + sizeof(added);

	added.record = mapped->record = (struct luge_mapped_record){
		luge_align_up(payload_end, luge_page_bytes()), content_bytes};
	luge_chunk_seal(&added.chunk, type, sizeof(added.record),
			(size_t)(added.record.state_offset - payload_end) +
				luge_mapped_bytes(mapped));
	if (is_shared && check(luge_sharing_prepare_slab(&added.record)) < 0)
		return -ECANCELED;
	return append_in_turn(&added.chunk, mapped);
}

int luge_trace_add_mapped(enum luge_chunk_type type, size_t content_bytes,
			  struct luge_mapped *mapped)
{
	int error = begin_turn();

	if (error)
		return end_turn(error);
	if (is_shared && luge_sharing_lease_spare(content_bytes, &mapped->record))
		return end_turn(map(mapped));
	return end_turn(append_mapped(type, content_bytes, mapped));
}

int luge_trace_claim(struct luge_claim_record *claim)
{
	struct {
		struct luge_chunk chunk;
		struct luge_claim_record record;
	} added;
	int error = begin_turn();

	if (error || !is_shared)
		return end_turn(-ECANCELED);
	if (luge_sharing_find_claim(claim))
		return end_turn(0);
	if (claim->function_count > LUGE_FUNCTION_ID_LIMIT - claim->first_function)
		return end_turn(-ENOSPC);
	added.record = *claim;
	luge_chunk_seal(&added.chunk, LUGE_CHUNK_CLAIM, sizeof(added.record), 0);
	return end_turn(append_in_turn(&added.chunk, NULL));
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
	if (!sink || is_shared)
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
