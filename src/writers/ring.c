/* Ring mode: the oldest buffer is overwritten, unless a snapshot still wants it. */
#include <errno.h>

#include "calls/checkpoint.h"
#include "record/ring.h"
#include "record/workspace.h"
#include "writers/history.h"
#include "writers/modes.h"
#include "writers/snapshot.h"

enum {
	/* A checkpoint takes at most this many slots, and this share of a buffer. */
	CHECKPOINT_MAX_SLOTS = 512,
	BUFFER_PER_CHECKPOINT = 4,
	SPARE_RINGS = 8,
	/* A ring gives up its history a buffer at a time. */
	BUFFERS_PER_RING = 8,
};

static int track_all(struct luge_stream *stream)
{
	return luge_stream_track(
		stream, atomic_load_explicit(&stream->queue.published, memory_order_relaxed));
}

static uint32_t events_in_oldest(const struct luge_stream *stream, uint64_t head, uint64_t end)
{
	const struct luge_queue *queue = &stream->queue;

	/* The next buffer's first slot has counted them, unless buffers were smaller then. */
	if (head >= stream->growth.moved_at)
		return luge_slot_function(luge_queue_slot(queue, end));
	return luge_slots_count_events(luge_queue_slot(queue, head),
				       (size_t)(end - head) / LUGE_SLOT_BYTES);
}

static int discard_oldest(struct luge_stream *stream)
{
	struct luge_queue *queue = &stream->queue;
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
	uint64_t end = luge_queue_buffer_end(queue, head);

	luge_history_save_before(stream, end);
	luge_queue_release(queue, (size_t)(end - head) / LUGE_SLOT_BYTES,
			   queue->state->events_before + events_in_oldest(stream, head, end));
	return 0;
}

static int retire(struct luge_stream *stream)
{
	int error = track_all(stream);

	luge_history_save_before(stream, UINT64_MAX);
	atomic_fetch_add(&luge_trace_header()->forgotten_events, stream->calls.event_count);
	stream->calls.event_count = 0;
	return error;
}

/* Any buffer may come to be the oldest, so each begins with the frames that are open. */
static int write_checkpoint(struct luge_stream *stream, size_t *count)
{
	struct luge_scratch *scratch = luge_scratch();
	struct luge_history *history = luge_history_of(stream);
	size_t room = LUGE_MIN(stream->queue.buffer_bytes / LUGE_SLOT_BYTES / BUFFER_PER_CHECKPOINT,
			       CHECKPOINT_MAX_SLOTS);
	int error = track_all(stream);
	uint64_t events = stream->calls.event_count - history->checkpoint_events;
	size_t slots = luge_calls_checkpoint_within(&stream->calls, scratch->checkpoint + 1, room);

	scratch->checkpoint[0] = (struct luge_slot){
		.value = slots, .tag = luge_slot_word(LUGE_SLOT_CHECKPOINT, (uint32_t)events)};
	history->checkpoint_events = stream->calls.event_count;
	*count = 1 + slots;
	return error;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	struct luge_history *history = luge_history_of(stream);

	if (luge_ring_begin(stream, thread) < 0)
		return -ECANCELED;
	history->checkpoint_events = 0;
	history->frozen.from = history->frozen.to = 0;
	return 0;
}

const struct luge_mode_ops luge_ring_mode = {
	.sled_kinds = LUGE_ENTRY_SLEDS | LUGE_EXIT_SLEDS | LUGE_USER_EVENT_SLEDS,
	.call_trampoline = LUGE_TRAMPOLINE_CALL,
	.state_bytes = sizeof(struct luge_history),
	.least_buffers = BUFFERS_PER_RING,
	.spare_rings = SPARE_RINGS,
	.has_bounded_file = true,
	.keeps_only_rings = true,
	.open_hot_state = luge_ring_open_hot_state,
	.begin_trace = luge_snapshot_init,
	.leave_trace = luge_snapshot_after_fork_child,
	.snapshot = luge_snapshot_write_now,
	.write_pending = luge_snapshot_write_pending,
	.open = luge_ring_open,
	.begin = begin,
	.flush = track_all,
	.retire = retire,
	.consume = discard_oldest,
	.feed = luge_stream_feed_frames,
	.pass_change = luge_stream_drop_frames,
	.preface = write_checkpoint,
	.after_fork_child = luge_ring_after_fork_child,
};
