#include "writers/ring.h"

#include <errno.h>
#include <string.h>

#include "os/address_space.h"
#include "record/mode.h"

enum {
	/* A checkpoint takes at most this many slots, and this share of a buffer. */
	CHECKPOINT_MAX_SLOTS = 512,
	BUFFER_PER_CHECKPOINT = 4,
	SPARE_RINGS = 8,
};

static _Atomic uint64_t generation;       /* odd while history is frozen */
static struct luge_piece *_Atomic pieces; /* the latest first */

static size_t piece_bytes(size_t slot_count)
{
	return sizeof(struct luge_piece) + slot_count * sizeof(struct luge_slot);
}

static uint32_t count_events(const struct luge_slot *slots, size_t count)
{
	uint32_t events = 0;

	for (size_t i = 0; i < count; i++)
		events += luge_slot_is_event(luge_slot_kind(&slots[i]));
	return events;
}

/* Whether the stream has frozen slots that are not yet copied. The caller holds the drain lock. */
static bool is_frozen(struct luge_stream *stream)
{
	uint64_t now = atomic_load(&generation);

	if (now % 2 && stream->history.frozen.generation != now) {
		stream->history.frozen.generation = now;
		stream->history.frozen.from =
			atomic_load_explicit(&stream->queue.head, memory_order_relaxed);
		stream->history.frozen.to = luge_queue_visible_end(&stream->queue);
		stream->history.frozen.events_before = stream->queue.state->events_before;
	}
	return stream->history.frozen.generation == now &&
	       stream->history.frozen.from < stream->history.frozen.to;
}

static void copy_oldest_frozen(struct luge_stream *stream)
{
	uint64_t from = stream->history.frozen.from;
	uint64_t to =
		LUGE_MIN(stream->history.frozen.to, luge_queue_buffer_end(&stream->queue, from));
	const struct luge_slot *slots = luge_queue_slot(&stream->queue, from);
	struct luge_events_record record = luge_stream_describe(stream, from);
	struct luge_piece *piece;

	record.slot_count = (uint32_t)((to - from) / LUGE_SLOT_BYTES);
	record.events_before = stream->history.frozen.events_before;
	record.event_count = count_events(slots, record.slot_count);
	stream->history.frozen.from = to;
	stream->history.frozen.events_before += record.event_count;

	piece = luge_address_space_map(piece_bytes(record.slot_count), LUGE_PRIORITY_ESSENTIAL);
	if (!piece)
		return;
	piece->generation = stream->history.frozen.generation;
	piece->record = record;
	memcpy(piece->slots, slots, (size_t)(to - from));
	piece->next = atomic_load(&pieces);
	while (!atomic_compare_exchange_weak(&pieces, &piece->next, piece))
		;
}

void luge_history_freeze(void)
{
	/* A forked child may find it odd already. */
	atomic_store(&generation, (atomic_load(&generation) + 1) | 1);
}

void luge_history_collect(struct luge_stream *stream)
{
	for (bool more = true; more;) {
		luge_lock_acquire(&stream->drain_lock);
		more = stream->queue.state && is_frozen(stream);
		if (more)
			copy_oldest_frozen(stream);
		luge_lock_release(&stream->drain_lock);
	}
}

struct luge_piece *luge_history_thaw(void)
{
	uint64_t frozen = atomic_fetch_add(&generation, 1);
	struct luge_piece *piece = atomic_exchange(&pieces, NULL);
	struct luge_piece *ordered = NULL;

	while (piece) {
		struct luge_piece *next = piece->next;

		/* A thread that began during a snapshot can add its piece too late for that one. */
		if (piece->generation == frozen) {
			piece->next = ordered;
			ordered = piece;
		} else {
			luge_history_free_piece(piece);
		}
		piece = next;
	}
	return ordered;
}

struct luge_piece *luge_history_free_piece(struct luge_piece *piece)
{
	struct luge_piece *next = piece->next;

	luge_address_space_unmap(piece, piece_bytes(piece->record.slot_count));
	return next;
}

static int follow_all(struct luge_stream *stream, struct luge_scratch *scratch)
{
	(void)scratch;
	return luge_stream_track(
		stream, atomic_load_explicit(&stream->queue.published, memory_order_relaxed), NULL);
}

static uint32_t events_in_oldest(const struct luge_stream *stream, uint64_t head, uint64_t end)
{
	const struct luge_queue *queue = &stream->queue;

	/* The next buffer's first slot has counted them, unless buffers were smaller then. */
	if (head >= stream->growth.moved_at)
		return luge_slot_function(luge_queue_slot(queue, end));
	return count_events(luge_queue_slot(queue, head), (size_t)(end - head) / LUGE_SLOT_BYTES);
}

static int discard_oldest(struct luge_stream *stream, struct luge_scratch *scratch)
{
	struct luge_queue *queue = &stream->queue;
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
	uint64_t end = luge_queue_buffer_end(queue, head);

	(void)scratch;
	if (is_frozen(stream) && stream->history.frozen.from < end)
		copy_oldest_frozen(stream);
	luge_queue_release(queue, (size_t)(end - head) / LUGE_SLOT_BYTES,
			   queue->state->events_before + events_in_oldest(stream, head, end));
	return 0;
}

static int retire(struct luge_stream *stream, struct luge_scratch *scratch)
{
	int error = follow_all(stream, scratch);

	while (is_frozen(stream))
		copy_oldest_frozen(stream);
	atomic_fetch_add(&luge_trace_header()->forgotten_events, stream->calls.event_count);
	stream->calls.event_count = 0;
	return error;
}

/* Any buffer may come to be the oldest, so each begins with the frames that are open. */
static int write_checkpoint(struct luge_stream *stream, struct luge_scratch *scratch, size_t *count)
{
	size_t room = LUGE_MIN(stream->queue.buffer_bytes / LUGE_SLOT_BYTES / BUFFER_PER_CHECKPOINT,
			       CHECKPOINT_MAX_SLOTS);
	int error = follow_all(stream, scratch);
	uint64_t events = stream->calls.event_count - stream->history.checkpoint_events;
	size_t slots = luge_calls_checkpoint_within(&stream->calls, scratch->checkpoint + 1, room);

	scratch->checkpoint[0] = (struct luge_slot){
		.value = slots, .tag = luge_slot_word(LUGE_SLOT_CHECKPOINT, (uint32_t)events)};
	stream->history.checkpoint_events = stream->calls.event_count;
	*count = 1 + slots;
	return error;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	if (luge_stream_begin(stream, thread) < 0)
		return -ECANCELED;
	stream->history.checkpoint_events = 0;
	stream->history.frozen.from = stream->history.frozen.to = 0;
	return 0;
}

const struct luge_mode_ops luge_ring_mode = {
	.open = luge_stream_open,
	.begin = begin,
	.after_fork_child = luge_stream_after_fork_child,
	.consume = discard_oldest,
	.flush = follow_all,
	.retire = retire,
	.preface = write_checkpoint,
	.spare_rings = SPARE_RINGS,
	.has_bounded_file = true,
	.keeps_only_rings = true,
};
