/*
 * Profile mode: every buffer is folded into its ring's call tree, which the ring's threads share
 * one after another. What that changed is added to a journal in the trace, and one store commits
 * it. Only then is the buffer freed, so wherever the process dies each call is in one or the other.
 */
#include <errno.h>
#include <string.h>

#include "config.h"
#include "format/journal.h"
#include "queue/cursor.h"
#include "writers/writer.h"

#define FIRST_AREA_BYTES (16 * LUGE_KIB)
#define GENERATION (UINT64_C(1) << 32)

enum {
	/* A whole profile is at most this share of an area, so that it is seldom written. */
	AREA_PER_PROFILE = 2,
};

static size_t area_bytes(const struct luge_stream *stream)
{
	return (size_t)stream->profile.journal.record.content_bytes / 2;
}

static int encode(struct luge_stream *stream, bool whole)
{
	stream->profile.entry.size = 0;
	luge_journal_write(stream->fold, whole, &stream->profile.entry);
	return stream->profile.entry.failed ? luge_stream_out_of_memory() : 0;
}

static void append_entry(struct luge_stream *stream)
{
	struct luge_profile_state *state = stream->profile.journal.pages;
	uint8_t *area = (uint8_t *)luge_mapped_content(&stream->profile.journal) +
			stream->profile.commit / GENERATION % 2 * area_bytes(stream);

	/* A live reader that sees these bytes change also sees the commit that freed the area. */
	atomic_thread_fence(memory_order_release);
	memcpy(area + stream->profile.commit % GENERATION, stream->profile.entry.data,
	       stream->profile.entry.size);
	stream->profile.commit += stream->profile.entry.size;
	atomic_store_explicit(&state->commit, stream->profile.commit, memory_order_release);
}

/* The chunk before stays in force until the new one has a commit. */
static int move_to_larger_chunk(struct luge_stream *stream)
{
	uint64_t bytes = luge_power_of_two(LUGE_MAX(
		(uint64_t)stream->profile.entry.size * AREA_PER_PROFILE, FIRST_AREA_BYTES));
	struct luge_mapped larger = {0};

	if (bytes > LUGE_JOURNAL_MAX_BYTES)
		return luge_stream_out_of_memory();
	if (luge_trace_add_mapped(LUGE_CHUNK_PROFILE, (size_t)(2 * bytes), &larger) < 0)
		return -ECANCELED;
	((struct luge_profile_state *)larger.pages)->ring_offset = stream->ring.record.state_offset;
	luge_trace_unmap(&stream->profile.journal);
	stream->profile.journal = larger;
	return 0;
}

static int commit(struct luge_stream *stream)
{
	int error = encode(stream, false);

	if (!error &&
	    stream->profile.commit % GENERATION + stream->profile.entry.size > area_bytes(stream)) {
		error = encode(stream, true);
		if (!error && stream->profile.entry.size > area_bytes(stream) / AREA_PER_PROFILE)
			error = move_to_larger_chunk(stream);
		stream->profile.commit =
			luge_align_down(stream->profile.commit, GENERATION) + GENERATION;
	}
	if (!error)
		append_entry(stream);
	return error;
}

static int fold_buffer(struct luge_stream *stream, struct luge_scratch *scratch)
{
	size_t count;

	(void)scratch;
	luge_queue_peek(&stream->queue, &count);
	if (!count)
		return 0;
	/* After a failure the fold is ahead of the journal, and must add nothing more to it. */
	if (luge_gate_state() == LUGE_GATE_STOPPED ||
	    luge_stream_follow(stream, stream->followed + count * LUGE_SLOT_BYTES, NULL) < 0 ||
	    commit(stream) < 0)
		return -ECANCELED;
	luge_queue_release(&stream->queue, count, stream->calls.event_count);
	return 0;
}

/* The commit is for the switch records that were passed with no slot to fold. */
static int settle(struct luge_stream *stream, struct luge_scratch *scratch)
{
	if (luge_gate_state() == LUGE_GATE_STOPPED || luge_writer_consume_all(stream, scratch) < 0)
		return -ECANCELED;
	return commit(stream);
}

static int retire(struct luge_stream *stream, struct luge_scratch *scratch)
{
	if (luge_gate_state() == LUGE_GATE_STOPPED || luge_writer_consume_all(stream, scratch) < 0)
		return -ECANCELED;
	if (luge_fold_end_thread(stream->fold, stream->fold->progress.last_ticks) < 0)
		return luge_stream_out_of_memory();
	return commit(stream);
}

static int open_profile(struct luge_stream *stream, struct luge_failure *refusal)
{
	struct luge_allocator *allocator = &stream->heap.allocator;

	/* A forked child starts with its parent's. */
	if (stream->fold) {
		luge_bytes_release(&stream->profile.entry);
		luge_fold_release(stream->fold);
	} else {
		stream->profile.entry = (struct luge_bytes){.allocator = allocator};
		stream->fold = luge_allocate(allocator, sizeof(*stream->fold));
	}
	if (!stream->fold || luge_fold_init(stream->fold, &stream->calls, allocator,
					    luge_config.settings.max_paths) < 0)
		return luge_stream_out_of_memory();
	return luge_stream_open(stream, refusal);
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	if (luge_stream_begin(stream, thread) < 0)
		return -ECANCELED;
	return luge_fold_begin_thread(stream->fold, thread->serial) < 0
		       ? luge_stream_out_of_memory()
		       : 0;
}

static void disown(struct luge_stream *stream)
{
	/* If another thread was moving it at the fork, its address may be free, or reused. */
	if (luge_lock_try(&stream->drain_lock)) {
		luge_trace_unmap(&stream->profile.journal);
		luge_lock_release(&stream->drain_lock);
	}
	stream->profile.journal = (struct luge_mapped){0};
	luge_stream_disown(stream);
}

const struct luge_writer luge_profile_writer = {
	.open = open_profile,
	.begin = begin,
	.disown = disown,
	.consume = fold_buffer,
	.settle = settle,
	.retire = retire,
	.has_bounded_file = true,
};
