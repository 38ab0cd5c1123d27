/*
 * Profile mode: every buffer is added to its ring's call tree, which the ring's threads share
 * one after another. What that changed is added to a journal in the trace, and one store commits
 * it. Only then is the buffer freed, so wherever the process dies each call is in one or the other.
 */
#include <errno.h>
#include <string.h>

#include "calls/journal.h"
#include "os/memory.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "record/ring.h"
#include "trace/clock_jumps.h"
#include "writers/modes.h"

#define FIRST_AREA_BYTES (16 * LUGE_KIB)
#define GENERATION (UINT64_C(1) << 32)

enum {
	/* A new area is this many times the whole profile, which may grow to two thirds of it. */
	AREA_PER_PROFILE = 3,
};

/* A stream's mode_state. */
struct profiling {
	struct luge_profiler *profiler; /* it is fed the slots, and feeds the stream's `calls` */
	struct luge_mapped journal;
	uint64_t commit;
};

static struct profiling *state_of(const struct luge_stream *stream)
{
	return stream->mode_state;
}

static size_t area_bytes(const struct luge_stream *stream)
{
	return (size_t)state_of(stream)->journal.record.content_bytes / 2;
}

/* Where the journal of this commit ends. */
static uint8_t *end_of(const struct luge_stream *stream, uint64_t commit)
{
	return (uint8_t *)luge_mapped_content(&state_of(stream)->journal) +
	       commit / GENERATION % 2 * area_bytes(stream) + commit % GENERATION;
}

static void *refuse(struct luge_allocator *allocator, void *block, size_t old_bytes,
		    size_t new_bytes)
{
	(void)allocator;
	(void)block;
	(void)old_bytes;
	(void)new_bytes;
	return NULL;
}

/* Writes an entry after the journal of this commit. Returns its size, or 0 if it does not fit. */
static size_t write_in_place(struct luge_stream *stream, uint64_t commit, size_t limit_bytes)
{
	struct luge_allocator no_more = {refuse};
	struct luge_bytes entry = {.allocator = &no_more,
				   .data = end_of(stream, commit),
				   .capacity = limit_bytes - (size_t)(commit % GENERATION)};

	/* A live reader that sees these bytes change also sees the commit that freed the area. */
	atomic_thread_fence(memory_order_release);
	luge_journal_write(state_of(stream)->profiler, commit % GENERATION == 0, &entry);
	return entry.failed ? 0 : entry.size;
}

/*
 * The process never reads its journal, and most threads never fill both areas. So the first time
 * round, full pages are left to the file alone. They come back if they are written again.
 */
static void let_go(const struct luge_stream *stream, uint64_t commit, size_t bytes)
{
	uintptr_t start = (uintptr_t)end_of(stream, commit);
	uintptr_t low = (uintptr_t)luge_align_down(start, luge_page_bytes());
	uintptr_t high = (uintptr_t)luge_align_down(start + bytes, luge_page_bytes());

	if (commit / GENERATION < 2 && low < high)
		luge_memory_drop((void *)low, high - low);
}

static void publish(struct luge_stream *stream, uint64_t commit, size_t bytes)
{
	struct luge_profile_state *state = state_of(stream)->journal.pages;

	let_go(stream, commit, bytes);
	state_of(stream)->commit = commit + bytes;
	atomic_store_explicit(&state->commit, state_of(stream)->commit, memory_order_release);
}

/* The chunk before stays in force until the new one has a commit. */
static int move_to_larger_chunk(struct luge_stream *stream, const struct luge_bytes *whole)
{
	uint64_t bytes = luge_align_up(
		LUGE_MAX((uint64_t)whole->size * AREA_PER_PROFILE, FIRST_AREA_BYTES), 2 * LUGE_KIB);
	struct luge_mapped larger = {0};

	if (whole->failed || whole->size > LUGE_JOURNAL_MAX_BYTES / 2)
		return luge_stream_out_of_memory();
	bytes = LUGE_MIN(bytes, LUGE_JOURNAL_MAX_BYTES);
	if (luge_trace_add_mapped(LUGE_CHUNK_PROFILE, (size_t)(2 * bytes), &larger) < 0)
		return -ECANCELED;
	((struct luge_profile_state *)larger.pages)->ring_offset = stream->ring.record.state_offset;
	luge_trace_unmap(&state_of(stream)->journal);
	state_of(stream)->journal = larger;
	memcpy(end_of(stream, 0), whole->data, whole->size);
	publish(stream, 0, whole->size);
	return 0;
}

/* Adds to the journal, or else begins it anew in the other area. Returns whether either fitted. */
static bool commit_in_place(struct luge_stream *stream)
{
	uint64_t commit = state_of(stream)->commit;
	size_t bytes = write_in_place(stream, commit, area_bytes(stream));

	if (!bytes) {
		commit = luge_align_down(commit, GENERATION) + GENERATION;
		bytes = write_in_place(stream, commit, area_bytes(stream) / 3 * 2);
	}
	if (bytes)
		publish(stream, commit, bytes);
	return bytes;
}

static int commit(struct luge_stream *stream)
{
	struct luge_bytes whole = {.allocator = &stream->heap.allocator};
	int error;

	if (state_of(stream)->journal.pages && commit_in_place(stream))
		return 0;
	/* Large from the start, so that growing leaves no small blocks in the heap. */
	luge_bytes_extend(&whole, 2 * FIRST_AREA_BYTES);
	whole.size = 0;
	luge_journal_write(state_of(stream)->profiler, true, &whole);
	error = move_to_larger_chunk(stream, &whole);
	luge_bytes_release(&whole);
	return error;
}

static int add_buffer(struct luge_stream *stream)
{
	size_t count;

	luge_queue_peek(&stream->queue, &count);
	if (!count)
		return 0;
	/* After a failure the profiler is ahead of the journal, and must add nothing more to it. */
	if (luge_current_phase() == LUGE_PHASE_STOPPED ||
	    luge_stream_track(stream, stream->tracked + count * LUGE_SLOT_BYTES) < 0 ||
	    commit(stream) < 0)
		return -ECANCELED;
	luge_queue_release(&stream->queue, count, stream->calls.event_count);
	return 0;
}

/* The commit is for the patch changes that were passed with no slot to add. */
static int flush(struct luge_stream *stream)
{
	if (luge_current_phase() == LUGE_PHASE_STOPPED || luge_stream_consume_all(stream) < 0)
		return -ECANCELED;
	return commit(stream);
}

static int retire(struct luge_stream *stream)
{
	struct luge_profiler *profiler = state_of(stream)->profiler;

	if (luge_current_phase() == LUGE_PHASE_STOPPED || luge_stream_consume_all(stream) < 0)
		return -ECANCELED;
	if (luge_profiler_end_thread(profiler, profiler->progress.last_ticks) < 0)
		return luge_stream_out_of_memory();
	return commit(stream);
}

/* A profile keeps no moments, so a jump of the clock must be taken out before it is added in. */
static int feed(struct luge_stream *stream, const struct luge_slot *slots, size_t count)
{
	struct luge_profiler *profiler = state_of(stream)->profiler;
	int error = 0;

	for (size_t part; count && !error; slots += part, count -= part) {
		part = luge_clock_jumps_bridge(&profiler->progress.last_ticks, slots, count);
		error = luge_profiler_feed(profiler, slots, part);
	}
	return error;
}

static void pass_change(struct luge_stream *stream, const struct luge_patch_change *change)
{
	luge_profiler_pass_change(state_of(stream)->profiler, change);
}

static int open_profile(struct luge_stream *stream, struct luge_failure *refusal)
{
	struct luge_allocator *allocator = &stream->heap.allocator;
	struct luge_profiler *profiler = state_of(stream)->profiler;
	int error;

	/* A forked child starts with its parent's. */
	if (profiler)
		luge_profiler_release(profiler);
	else
		state_of(stream)->profiler = profiler = luge_allocate(allocator, sizeof(*profiler));
	if (!profiler || luge_profiler_init(profiler, &stream->calls, allocator,
					    luge_config.settings.max_paths) < 0)
		return luge_stream_out_of_memory();
	error = luge_ring_open(stream, refusal);
	if (error)
		return error;
	profiler->progress.change_count = stream->changes.number;
	profiler->progress.is_off = luge_changes_were_off(&stream->changes);
	return 0;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	if (luge_ring_begin(stream, thread) < 0)
		return -ECANCELED;
	return luge_profiler_begin_thread(state_of(stream)->profiler, thread->serial) < 0
		       ? luge_stream_out_of_memory()
		       : 0;
}

static void after_fork_child(struct luge_stream *stream)
{
	/* If another thread was moving it at the fork, its address may be free, or reused. */
	if (luge_lock_try(&stream->drain_lock)) {
		luge_trace_unmap(&state_of(stream)->journal);
		luge_lock_release(&stream->drain_lock);
	}
	state_of(stream)->journal = (struct luge_mapped){0};
	luge_ring_after_fork_child(stream);
}

const struct luge_mode_ops luge_profile_mode = {
	.sled_kinds = LUGE_ENTRY_SLEDS | LUGE_EXIT_SLEDS,
	.call_trampoline = LUGE_TRAMPOLINE_CALL,
	.state_bytes = sizeof(struct profiling),
	.least_buffers = 1,
	.drains = true,
	.has_bounded_file = true,
	.open_hot_state = luge_ring_open_hot_state,
	.open = open_profile,
	.begin = begin,
	.flush = flush,
	.retire = retire,
	.consume = add_buffer,
	.feed = feed,
	.pass_change = pass_change,
	.after_fork_child = after_fork_child,
};
