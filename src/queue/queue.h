/*
 * One thread's ring of slots: a queue of buffers with one producer and one consumer, and no lock.
 *
 *   head          published       next           limit
 *    | to be drained | being filled | empty, stamped | not yet the producer's
 *
 * An empty slot is stamped with its position, and positions never repeat, so a writer with an
 * out-of-date position cannot fill anything. The ring and its state are pages of the trace, and
 * are sound after every single store: the process may be killed at any of them.
 */
#pragma once

#include "format/layout.h"
#include "os/machine.h"

struct luge_queue {
	/*
	 * In the trace, for readers. The agent reads it back too, but the positions that slots are
	 * written at come only from the private fields below.
	 */
	struct luge_ring_state *state;
	struct luge_slot *slots;
	size_t ring_bytes;
	size_t buffer_bytes; /* a power of two, at most the ring */
	uint64_t first;
	_Atomic uint64_t limit;     /* written by the producer */
	_Atomic uint64_t published; /* written by the producer and luge_queue_publish_visible() */
	_Atomic uint64_t head;      /* written by the consumer */
};

/* Gives the ring to a new thread, dropping what is in it. Nobody may be producing or consuming. */
void luge_queue_restart(struct luge_queue *queue, const struct luge_thread_record *thread);

/*
 * Moves the slots to the place in the trace that `extent_word` names. The new place must be larger
 * unless the queue is empty, and must have no stamp of a future position. The caller acts as both
 * the producer and the consumer.
 */
void luge_queue_move(struct luge_queue *queue, struct luge_slot *slots, size_t ring_bytes,
		     size_t buffer_bytes, uint64_t extent_word);

static inline struct luge_slot *luge_queue_slot(const struct luge_queue *queue, uint64_t position)
{
	return &queue->slots[(position & (queue->ring_bytes - 1)) / LUGE_SLOT_BYTES];
}

/* The end of the buffer that contains the position. */
static inline uint64_t luge_queue_buffer_end(const struct luge_queue *queue, uint64_t position)
{
	return luge_align_down(position, queue->buffer_bytes) + queue->buffer_bytes;
}

/* For the producer. */

/* Fills the slot if it is empty and stamped with the position, whatever signals arrive. */
static inline bool luge_slot_commit(struct luge_slot *slot, uint64_t position,
				    struct luge_slot content)
{
	return luge_pair_commit((uint64_t *)slot, position, content.value, content.tag);
}

/* The position of the first empty slot, which is `limit` if there is none. */
uint64_t luge_queue_next(const struct luge_queue *queue);
/* Hands the slots before the position to the consumer. */
void luge_queue_publish(struct luge_queue *queue, uint64_t position);
/* Stamps more empty slots. Returns false if the consumer must make room first. */
bool luge_queue_extend(struct luge_queue *queue);

/* For the consumer. */

uint64_t luge_queue_backlog_bytes(const struct luge_queue *queue);
/* All slots before this position are filled and may be read, published or not. */
uint64_t luge_queue_visible_end(const struct luge_queue *queue);
/* Publishes the slots up to luge_queue_visible_end(), for a producer that may be asleep. */
void luge_queue_publish_visible(struct luge_queue *queue);
/* Whether the buffer at the head is published to its end. */
bool luge_queue_has_full_buffer(const struct luge_queue *queue);
/* The oldest published slots: contiguous, at most a buffer, and perhaps none. */
const struct luge_slot *luge_queue_peek(const struct luge_queue *queue, size_t *count);
/* Frees the slots from luge_queue_peek(). `event_count` is the thread's total up to their end. */
void luge_queue_release(struct luge_queue *queue, size_t count, uint64_t event_count);
