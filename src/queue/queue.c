#include "queue/queue.h"

#include <string.h>

#include "os/wide.h"

/*
 * A thread gets its first slots in short stretches that double in length. So a thread that makes
 * few calls touches few pages, and takes the slow path soon enough for the agent to see the name
 * that it gives itself.
 */
#define FIRST_STRETCH_BYTES ((uint64_t)16 * LUGE_SLOT_BYTES)

_Static_assert(FIRST_STRETCH_BYTES <= LUGE_RING_MIN_BYTES / 8, "it must fit the smallest buffer");

/*
 * The consumer stamps a buffer for its next lap while the buffer is in its cache. It leaves this
 * much at the start unstamped, so that the producer still takes the slow path there.
 */
#define LATCH_BYTES ((uint64_t)4 * LUGE_SLOT_BYTES)

/* Stores with this order reach the file after all that precedes them, wherever the process dies. */
#define IN_FILE_ORDER memory_order_release

void luge_queue_restart(struct luge_queue *queue, const struct luge_thread_record *thread)
{
	/*
	 * Start above every stamp in this ring, and apart from other rings' positions: a signal
	 * handler that moves a coroutine between threads can carry a position from one ring to
	 * another.
	 */
	uint64_t first = LUGE_MAX(luge_align_up(queue->limit + 1, queue->ring_bytes),
				  (uint64_t)thread->serial << 32);
	struct luge_ring_state *state = queue->state;

	queue->first = queue->limit = first;
	atomic_store_explicit(&queue->published, first, memory_order_relaxed);
	atomic_store_explicit(&queue->head, first, memory_order_relaxed);

	/* A head beyond the limit makes readers ignore the ring while its owner changes. */
	atomic_store_explicit(&state->head, first, IN_FILE_ORDER);
	atomic_thread_fence(memory_order_release);
	state->first = first;
	state->events_before = 0;
	state->thread = *thread;
	atomic_store_explicit(&state->limit, first, IN_FILE_ORDER);
}

void luge_queue_move(struct luge_queue *queue, struct luge_slot *slots, size_t ring_bytes,
		     size_t buffer_bytes, uint64_t extent_word)
{
	uint64_t position = atomic_load_explicit(&queue->head, memory_order_relaxed);

	while (position < queue->limit) {
		uint64_t end = LUGE_MIN(luge_queue_buffer_end(queue, position), queue->limit);

		memcpy(&slots[(position & (ring_bytes - 1)) / LUGE_SLOT_BYTES],
		       luge_queue_slot(queue, position), (size_t)(end - position));
		position = end;
	}
	queue->slots = slots;
	queue->ring_bytes = ring_bytes;
	queue->buffer_bytes = buffer_bytes;
	atomic_store_explicit(&queue->state->extent, extent_word, IN_FILE_ORDER);
	/* A reader that sees the old place reused must also see that the ring has left it. */
	atomic_thread_fence(memory_order_release);
}

uint64_t luge_queue_next(const struct luge_queue *queue)
{
	uint64_t low = atomic_load_explicit(&queue->published, memory_order_relaxed);
	uint64_t high = queue->limit;

	while (low < high) {
		uint64_t middle = luge_align_down(low + (high - low) / 2, LUGE_SLOT_BYTES);

		if (!luge_slot_is_empty(luge_queue_slot(queue, middle)))
			low = middle + LUGE_SLOT_BYTES;
		else
			high = middle;
	}
	return low;
}

void luge_queue_publish(struct luge_queue *queue, uint64_t position)
{
	/* Pairs with the acquire in luge_queue_backlog_bytes(): the slots are visible first. */
	atomic_store_explicit(&queue->published, position, memory_order_release);
}

static LUGE_ALWAYS_INLINE void stamp(struct luge_slot *slots, uint64_t position, uint64_t bytes)
{
	typedef uint64_t two_slots
		__attribute__((vector_size(2 * LUGE_SLOT_BYTES), aligned(8), may_alias));
	two_slots stamps = {0, position, 0, position + LUGE_SLOT_BYTES};

#pragma GCC unroll 4
	for (size_t i = 0; i < bytes / sizeof(stamps); i++) {
		((two_slots *)slots)[i] = stamps;
		stamps += (two_slots){0, sizeof(stamps), 0, sizeof(stamps)};
	}
}

LUGE_WIDE static void stamp_wide(struct luge_slot *slots, uint64_t position, uint64_t bytes)
{
	stamp(slots, position, bytes);
}

static void stamp_range(const struct luge_queue *queue, uint64_t position, uint64_t bytes)
{
	/* A reader that sees a slot overwritten must also see that the head has passed it. */
	atomic_thread_fence(memory_order_release);
	if (LUGE_HAS_WIDE())
		stamp_wide(luge_queue_slot(queue, position), position, bytes);
	else
		stamp(luge_queue_slot(queue, position), position, bytes);
}

bool luge_queue_extend(struct luge_queue *queue)
{
	uint64_t position = queue->limit;
	uint64_t bytes = LUGE_MIN(LUGE_MAX(position - queue->first, FIRST_STRETCH_BYTES),
				  luge_queue_buffer_end(queue, position) - position);
	uint64_t last = position + bytes - LUGE_SLOT_BYTES;
	/* Pairs with the release in luge_queue_release(): the consumer is done with these slots. */
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_acquire);

	if (position + bytes - head > queue->ring_bytes)
		return false;
	stamp_range(queue, position,
		    luge_queue_slot(queue, last)->tag == last ? LATCH_BYTES : bytes);
	queue->limit += bytes;
	atomic_store_explicit(&queue->state->limit, queue->limit, IN_FILE_ORDER);
	return true;
}

uint64_t luge_queue_backlog_bytes(const struct luge_queue *queue)
{
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);

	return atomic_load_explicit(&queue->published, memory_order_acquire) - head;
}

/* Slots can become visible out of order, so check each. Acquiring a tag makes its value visible. */
uint64_t luge_queue_visible_end(const struct luge_queue *queue)
{
	uint64_t position = atomic_load_explicit(&queue->published, memory_order_acquire);
	uint64_t limit = queue->limit;

	for (; position < limit; position += LUGE_SLOT_BYTES) {
		struct luge_slot seen = {
			.tag = __atomic_load_n(&luge_queue_slot(queue, position)->tag,
					       __ATOMIC_ACQUIRE)};

		if (luge_slot_is_empty(&seen))
			break;
	}
	return position;
}

void luge_queue_publish_visible(struct luge_queue *queue)
{
	uint64_t published = atomic_load(&queue->published);
	uint64_t end = luge_queue_visible_end(queue);

	/* Never move `published` back: the producer may have published further meanwhile. */
	while (published < end && !atomic_compare_exchange_weak(&queue->published, &published, end))
		;
}

static uint64_t head_buffer_rest_bytes(const struct luge_queue *queue)
{
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);

	return luge_queue_buffer_end(queue, head) - head;
}

bool luge_queue_has_full_buffer(const struct luge_queue *queue)
{
	return luge_queue_backlog_bytes(queue) >= head_buffer_rest_bytes(queue);
}

const struct luge_slot *luge_queue_peek(const struct luge_queue *queue, size_t *count)
{
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
	uint64_t buffer_rest = head_buffer_rest_bytes(queue);
	uint64_t backlog = luge_queue_backlog_bytes(queue);

	*count = (size_t)(LUGE_MIN(backlog, buffer_rest) / LUGE_SLOT_BYTES);
	return luge_queue_slot(queue, head);
}

void luge_queue_release(struct luge_queue *queue, size_t count, uint64_t event_count)
{
	uint64_t head =
		atomic_load_explicit(&queue->head, memory_order_relaxed) + count * LUGE_SLOT_BYTES;

	queue->state->events_before = event_count;
	atomic_store_explicit(&queue->state->head, head, IN_FILE_ORDER);
	if (count * LUGE_SLOT_BYTES == queue->buffer_bytes)
		stamp_range(queue, head - queue->buffer_bytes + queue->ring_bytes + LATCH_BYTES,
			    queue->buffer_bytes - LATCH_BYTES);
	atomic_store_explicit(&queue->head, head, memory_order_release);
}
