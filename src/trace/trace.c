#include "trace/trace.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "format/chunk.h"
#include "format/index.h"
#include "format/libcalls.h"
#include "format/stop.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/system.h"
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
static struct luge_failure failure; /* why the current append failed */
static struct luge_indexer indexer; /* unused in a shared file, which has no events */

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

int luge_trace_open(struct luge_sink *new_sink, uint64_t max_bytes, bool shares)
{
	void *page = NULL;
	int error = new_sink->ops->map(new_sink, 0, LUGE_HEADER_BYTES, &page);

	is_shared = shares;
	if (error) {
		new_sink->ops->close(new_sink, !is_shared);
		return error;
	}
	if (header)
		luge_memory_unmap(header, LUGE_HEADER_BYTES);
	header = page;
	if (is_shared)
		atomic_fetch_add_explicit(&header->processes, 1, memory_order_relaxed);

	sink = new_sink;
	luge_trace_count_lost_in(header);
	committed_bytes = header->committed_bytes;
	size_limit_bytes = max_bytes;
	stopped = false;
	luge_indexer_init(&indexer);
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
	luge_hot_state_close(LUGE_PHASE_STOPPED);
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

static int fail(enum luge_stop_cause cause, int error)
{
	failure = (struct luge_failure){cause, error};
	return -ECANCELED;
}

static int check_sink(int error)
{
	return error ? fail(sink->failure, error) : 0;
}

/* Takes the lock, and a shared file's append lock. Call end_append() even on failure. */
static int begin_append(void)
{
	luge_lock_acquire(&lock);
	if (stopped || !sink)
		return fail(LUGE_STOP_NONE, 0);
	return is_shared ? check_sink(luge_sharing_begin_append(&committed_bytes)) : 0;
}

/* A failure stops the recording. */
static int end_append(int result)
{
	if (result == -ECANCELED)
		stop_locked(failure.cause, failure.error);
	if (sink && is_shared)
		luge_sharing_end_append();
	luge_lock_release(&lock);
	return result;
}

static int map(struct luge_mapped *mapped, enum luge_priority priority)
{
	size_t added_bytes = mapped->pages ? 0 : luge_mapped_bytes(mapped);
	int error;

	if (added_bytes && !luge_address_space_take(added_bytes, priority))
		return fail(LUGE_STOP_MEMORY, 0);
	error = sink->ops->map(sink, mapped->record.state_offset, luge_mapped_bytes(mapped),
			       &mapped->pages);
	if (error)
		luge_address_space_give_back(added_bytes);
	return check_sink(error);
}

static uint64_t next_offset(void)
{
	return luge_align_up(committed_bytes, LUGE_CHUNK_ALIGNMENT);
}

static uint64_t end_of(const struct luge_chunk *chunk)
{
	return next_offset() + sizeof(*chunk) + chunk->payload_bytes + chunk->mapped_bytes;
}

/* The last of the size limit is reserved for essential chunks, such as a plugin's names. */
static int check_size(const struct luge_chunk *chunk, enum luge_priority priority)
{
	uint64_t kept_bytes = 0;

	if (priority != LUGE_PRIORITY_ESSENTIAL)
		kept_bytes = size_limit_bytes / (priority == LUGE_PRIORITY_THREAD ? 64 : 16);
	return end_of(chunk) > size_limit_bytes - kept_bytes ? fail(LUGE_STOP_MAX_SIZE, 0) : 0;
}

static int append_locked(const struct luge_chunk *chunk)
{
	uint64_t end = end_of(chunk);

	if (check_size(chunk, LUGE_PRIORITY_ESSENTIAL) < 0 ||
	    check_sink(sink->ops->write(sink, next_offset(), chunk,
					sizeof(*chunk) + chunk->payload_bytes)) < 0)
		return -ECANCELED;
	/* If the program closed the descriptor, another process may have appended since. */
	if (is_shared &&
	    !atomic_compare_exchange_strong(&header->committed_bytes, &committed_bytes, end))
		return check_sink(-EBADF);
	if (!is_shared)
		atomic_store_explicit(&header->committed_bytes, end, memory_order_release);
	committed_bytes = end;
	return 0;
}

/*
 * Until the header points to it, a reader scans the section and passes over the two chunks. So the
 * process may die at any point here.
 */
static int append_index(struct luge_section_end end)
{
	if (append_locked(end.list) < 0 || append_locked(end.index) < 0)
		return -ECANCELED;
	atomic_store_explicit(&header->index_offset, end.index_offset, memory_order_release);
	return 0;
}

static int append_indexed(const struct luge_chunk *chunk)
{
	uint64_t offset;

	if (luge_indexer_is_full(&indexer) &&
	    append_index(luge_indexer_close(&indexer, next_offset())) < 0)
		return -ECANCELED;
	offset = next_offset();
	if (append_locked(chunk) < 0)
		return -ECANCELED;
	luge_indexer_add(&indexer, offset, chunk, chunk + 1);
	return 0;
}

void luge_trace_finish_index(void)
{
	int error;

	if (is_shared)
		return;
	error = begin_append();
	/* A trace that is whole must not be marked as stopped for want of room for its index. */
	if (!error && luge_indexer_has_remainder(&indexer) &&
	    next_offset() + sizeof(indexer) <=
		    LUGE_MIN(size_limit_bytes, luge_soft_limit(RLIMIT_FSIZE)))
		error = append_index(luge_indexer_close(&indexer, next_offset()));
	end_append(error);
}

int luge_trace_append(const struct luge_chunk *chunk)
{
	int error = begin_append();

	if (!error && !is_shared)
		error = append_indexed(chunk);
	else if (!error && !luge_sharing_has(chunk))
		error = append_locked(chunk);
	return end_append(error);
}

static int append_mapped(enum luge_chunk_type type, size_t content_bytes,
			 enum luge_priority priority, struct luge_mapped *mapped)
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
	if (check_size(&added.chunk, priority) < 0 ||
	    (is_shared && check_sink(luge_sharing_prepare_slab(&added.record)) < 0) ||
	    map(mapped, priority) < 0)
		return -ECANCELED;
	return append_locked(&added.chunk);
}

int luge_trace_add_mapped(enum luge_chunk_type type, size_t content_bytes,
			  struct luge_mapped *mapped)
{
	int error = begin_append();

	if (error)
		return end_append(error);
	if (is_shared && luge_sharing_lease_spare(content_bytes, &mapped->record))
		return end_append(map(mapped, LUGE_PRIORITY_ESSENTIAL));
	return end_append(append_mapped(type, content_bytes, LUGE_PRIORITY_ESSENTIAL, mapped));
}

bool luge_trace_try_mapped(enum luge_chunk_type type, enum luge_priority priority,
			   struct luge_mapped *mapped, struct luge_failure *refusal)
{
	int error = begin_append();

	if (!error && mapped->record.state_offset)
		error = map(mapped, priority);
	else if (!error)
		error = append_mapped(type, (size_t)mapped->record.content_bytes, priority, mapped);
	*refusal = failure;
	end_append(0);
	return !error;
}

void luge_trace_unmap(struct luge_mapped *mapped)
{
	if (mapped->pages)
		luge_address_space_unmap(mapped->pages, luge_mapped_bytes(mapped));
	*mapped = (struct luge_mapped){0};
}

void luge_trace_note_shortage(enum luge_priority priority, struct luge_failure refusal)
{
	struct luge_shortages *shortages = &header->shortages;
	bool is_thread = priority == LUGE_PRIORITY_THREAD;
	struct luge_problem problem;

	shortages->cause = refusal.cause;
	shortages->error = (uint32_t)-refusal.error;
	if (atomic_fetch_add(is_thread ? &shortages->threads_without_ring : &shortages->small_rings,
			     1))
		return;
	luge_stop_describe(&problem, refusal.cause, refusal.error);
	luge_log(LUGE_LOG_WARN, "%s: %s, and the other threads go on recording: %s", sink->name,
		 is_thread ? "a new thread is not recorded"
			   : "a ring stays smaller than LUGE_BUFFER",
		 problem.text);
}

int luge_trace_claim(struct luge_claim_record *claim)
{
	struct {
		struct luge_chunk chunk;
		struct luge_claim_record record;
	} added;
	int error = begin_append();

	if (error)
		return end_append(error);
	if (!is_shared) {
		end_append(0);
		return -ECANCELED;
	}
	if (luge_sharing_find_claim(claim))
		return end_append(0);
	if (claim->function_count > LUGE_FIRST_LIBCALL - claim->first_function)
		return end_append(-ENOSPC);
	added.record = *claim;
	luge_chunk_seal(&added.chunk, LUGE_CHUNK_CLAIM, sizeof(added.record), 0);
	return end_append(append_locked(&added.chunk));
}

void luge_trace_retain(void)
{
	luge_lock_acquire(&lock);
	if (sink && !stopped)
		sink->ops->retain(sink);
	luge_lock_release(&lock);
}

void luge_trace_copy_losses(struct luge_header *copy)
{
	copy->shortages = header->shortages;
	copy->sampling = header->sampling;
	copy->costs = header->costs;
	copy->forgotten_events = header->forgotten_events;
	copy->snapshots_held_back = header->snapshots_held_back;
	copy->missed = header->missed;
	for (size_t i = 0; i < LUGE_LOST_COUNTERS; i++)
		copy->lost[0].events += header->lost[i].events;
}

void luge_trace_mark_ending(enum luge_ending ending, int status, uint64_t now_ns)
{
	if (!sink || is_shared)
		return;
	header->end_ns = now_ns;
	header->status = (uint8_t)status;
	atomic_thread_fence(memory_order_release);
	header->ending = ending;
}

void luge_trace_close(void)
{
	luge_lock_acquire(&lock);
	luge_trace_count_lost_in(NULL);
	luge_hot_state_close(LUGE_PHASE_STOPPED);
	if (sink)
		sink->ops->close(sink, false);
	stopped = true;
	luge_lock_release(&lock);
}

bool luge_trace_after_fork_child(void)
{
	bool was_recording = sink && !stopped;

	if (sink)
		sink->ops->close(sink, false);
	sink = NULL;
	luge_trace_count_lost_in(NULL);
	lock = (struct luge_lock){0};
	return was_recording;
}

void luge_trace_count_untraced_child(void)
{
	if (header)
		atomic_fetch_add_explicit(&header->untraced_children, 1, memory_order_relaxed);
}
