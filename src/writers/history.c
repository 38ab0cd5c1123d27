#include "writers/history.h"

#include <string.h>

#include "os/address_space.h"
#include "record/config.h"

static _Atomic uint64_t generation;       /* odd while history is frozen */
static struct luge_piece *_Atomic pieces; /* the latest first */

static size_t piece_bytes(size_t slot_count)
{
	return sizeof(struct luge_piece) + slot_count * sizeof(struct luge_slot);
}

/* Whether the stream has frozen slots that are not yet copied. The caller holds the drain lock. */
static bool is_frozen(struct luge_stream *stream)
{
	struct luge_frozen *frozen = &luge_history_of(stream)->frozen;
	uint64_t now = atomic_load(&generation);

	if (now % 2 && frozen->generation != now) {
		frozen->generation = now;
		frozen->from = atomic_load_explicit(&stream->queue.head, memory_order_relaxed);
		frozen->to = luge_queue_visible_end(&stream->queue);
		frozen->events_before = stream->queue.state->events_before;
	}
	return frozen->generation == now && frozen->from < frozen->to;
}

static void copy_oldest_frozen(struct luge_stream *stream)
{
	struct luge_frozen *frozen = &luge_history_of(stream)->frozen;
	uint64_t from = frozen->from;
	uint64_t to = LUGE_MIN(frozen->to, luge_queue_buffer_end(&stream->queue, from));
	const struct luge_slot *slots = luge_queue_slot(&stream->queue, from);
	struct luge_events_record record = luge_stream_describe(stream, from);
	struct luge_piece *piece;

	record.slot_count = (uint32_t)((to - from) / LUGE_SLOT_BYTES);
	record.events_before = frozen->events_before;
	record.event_count = luge_slots_count_events(slots, record.slot_count);
	frozen->from = to;
	frozen->events_before += record.event_count;

	piece = luge_address_space_map(piece_bytes(record.slot_count), LUGE_PRIORITY_ESSENTIAL);
	if (!piece)
		return;
	piece->generation = frozen->generation;
	piece->record = record;
	memcpy(piece->slots, slots, (size_t)(to - from));
	piece->next = atomic_load(&pieces);
	while (!atomic_compare_exchange_weak(&pieces, &piece->next, piece))
		;
}

void luge_history_save_before(struct luge_stream *stream, uint64_t position)
{
	while (is_frozen(stream) && luge_history_of(stream)->frozen.from < position)
		copy_oldest_frozen(stream);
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
		more = luge_stream_has_ring(stream) && is_frozen(stream);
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

uint64_t luge_history_ring_to_hold(uint64_t bytes)
{
	/* A forked child's positions can jump, and an entry is a slot before its position. */
	bytes = LUGE_MIN(bytes, LUGE_GIB << 20) + LUGE_SLOT_BYTES;
	return luge_power_of_two(LUGE_MAX(bytes + bytes / (luge_config.buffers_per_ring - 1) + 1,
					  LUGE_RING_MIN_BYTES));
}
