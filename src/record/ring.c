#include "record/ring.h"

#include <errno.h>

#include "os/memory.h"
#include "os/task.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "trace/extents.h"

/* A first ring is at least this large, unless LUGE_BUFFER is smaller. */
#define FIRST_RING_BYTES (8 * LUGE_KIB)
/* A larger factor would waste more of a ring, and a smaller one would copy it more often. */
#define GROWTH_BITS 3

_Static_assert(FIRST_RING_BYTES << GROWTH_BITS * (LUGE_OUTGROWN_MAX + 2) > LUGE_RING_MAX_BYTES,
	       "every extent but the last can be outgrown");

static void move(struct luge_stream *stream, const struct luge_mapped *place, uint64_t extent_word)
{
	size_t bytes = (size_t)place->record.content_bytes;

	luge_queue_move(&stream->queue, luge_mapped_content(place), bytes,
			LUGE_MIN(bytes / luge_config.buffers_per_ring,
				 (size_t)LUGE_BUFFER_MAX_SLOTS * LUGE_SLOT_BYTES),
			extent_word);
	stream->growth.moved_at = stream->queue.limit;
}

int luge_ring_open(struct luge_stream *stream, struct luge_failure *refusal)
{
	struct luge_queue *queue = &stream->queue;
	size_t bytes = luge_config.ring_bytes;

	while (bytes >> GROWTH_BITS >= FIRST_RING_BYTES)
		bytes >>= GROWTH_BITS;
	stream->ring.record = (struct luge_mapped_record){.content_bytes = bytes};
	if (!luge_trace_try_mapped(LUGE_CHUNK_RING, LUGE_PRIORITY_THREAD, &stream->ring, refusal))
		return -ENOSPC;
	queue->state = stream->ring.pages;
	/* What a forked child has inherited here is not to be moved. */
	queue->head = queue->published = queue->limit;
	move(stream, &stream->ring, 0);
	stream->changes = luge_changes_recent();
	return 0;
}

size_t luge_ring_wanted_bytes(const struct luge_stream *stream)
{
	const struct luge_queue *queue = &stream->queue;
	uint64_t position = queue->limit;

	if (queue->ring_bytes == luge_config.ring_bytes || position == queue->first ||
	    position % queue->ring_bytes || position < stream->growth.postponed_until)
		return 0;
	return queue->ring_bytes << GROWTH_BITS;
}

void luge_ring_grow(struct luge_stream *stream, const struct luge_mapped *extent)
{
	struct luge_growth *growth = &stream->growth;

	move(stream, extent, luge_extent_word(extent->record));
	if (growth->extent.pages) {
		luge_extent_give_back(&growth->extent);
		growth->outgrown[growth->outgrown_count++] = growth->extent;
	}
	growth->extent = *extent;
}

bool luge_ring_postpone_growth(struct luge_stream *stream)
{
	bool is_first = !stream->growth.postponed_until;

	stream->growth.postponed_until = stream->queue.limit + luge_config.ring_bytes;
	return is_first;
}

static void unmap_outgrown(struct luge_stream *stream)
{
	struct luge_growth *growth = &stream->growth;

	while (growth->outgrown_count)
		luge_trace_unmap(&growth->outgrown[--growth->outgrown_count]);
	growth->postponed_until = 0;
}

int luge_ring_begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	luge_calls_release(&stream->calls);
	if (luge_calls_init(&stream->calls, &stream->heap.allocator, NULL) < 0)
		return luge_stream_out_of_memory();
	unmap_outgrown(stream);
	luge_queue_restart(&stream->queue, thread);
	stream->tracked = stream->queue.first;
	return 0;
}

void luge_ring_shrink(struct luge_stream *stream)
{
	luge_queue_restart(&stream->queue, &(struct luge_thread_record){0});
	stream->tracked = stream->queue.first;
	move(stream, &stream->ring, 0);
	unmap_outgrown(stream);
	luge_extent_give_back(&stream->growth.extent);
	luge_trace_unmap(&stream->growth.extent);
}

void luge_ring_after_fork_child(struct luge_stream *stream)
{
	struct luge_mapped *extent = &stream->growth.extent;
	bool may_be_in_use =
		luge_cursor.slots == (char *)stream->queue.slots || !luge_task_is_first();

	luge_memory_replace(stream->ring.pages, luge_mapped_bytes(&stream->ring));
	if (may_be_in_use) {
		if (extent->pages)
			luge_memory_replace(extent->pages, luge_mapped_bytes(extent));
	} else if (luge_lock_try(&stream->drain_lock)) {
		/* With the lock held at the fork, these addresses might be free, or reused. */
		unmap_outgrown(stream);
		luge_trace_unmap(extent);
		luge_lock_release(&stream->drain_lock);
	}
	stream->growth = (struct luge_growth){0};
	luge_queue_publish(&stream->queue, stream->queue.head);
}

void luge_ring_open_hot_state(uint32_t fork_count)
{
	(void)fork_count;
	luge_hot_state_open(luge_config.ring_bytes - 1, 0);
}
