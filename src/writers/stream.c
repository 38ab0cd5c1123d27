#include "writers/stream.h"

#include <errno.h>

#include "clock/clock.h"
#include "format/chunk.h"
#include "format/skim.h"
#include "writers/trace.h"

/* A checkpoint is written once this many slots have passed for each of its own. */
#define SLOTS_PER_CHECKPOINT_SLOT 64

static int out_of_memory(void)
{
	luge_trace_stop(LUGE_STOP_MEMORY, 0);
	return -ECANCELED;
}

void luge_stream_init(struct luge_stream *stream)
{
	stream->drain_lock = (struct luge_lock){0};
	stream->calls = (struct luge_calls){0};
	luge_heap_init(&stream->heap);
}

int luge_stream_restart(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	luge_calls_release(&stream->calls);
	if (luge_calls_init(&stream->calls, &stream->heap.allocator, NULL) < 0)
		return out_of_memory();
	stream->slots_since_checkpoint = 0;
	luge_queue_restart(&stream->queue, thread);
	return 0;
}

/* Lets a reader pick up the open frames here, after damage. Returns its number of slots. */
static size_t pack_checkpoint(struct luge_stream *stream, struct luge_scratch *scratch)
{
	size_t count;

	if (stream->calls.stacks.count > LUGE_CHECKPOINT_MAX_SLOTS)
		return 0;
	count = luge_calls_checkpoint_count(&stream->calls);
	if (count > LUGE_CHECKPOINT_MAX_SLOTS ||
	    count * SLOTS_PER_CHECKPOINT_SLOT > stream->slots_since_checkpoint)
		return 0;
	luge_calls_checkpoint(&stream->calls, stream->calls.last_ticks, scratch->checkpoint);
	luge_packer_add(scratch->packer, scratch->checkpoint, count);
	stream->slots_since_checkpoint = 0;
	return count;
}

int luge_stream_drain(struct luge_stream *stream, struct luge_scratch *scratch)
{
	struct luge_events_record *record = &scratch->events;
	struct luge_queue *queue = &stream->queue;
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
	size_t count;
	const struct luge_slot *slots = luge_queue_peek(queue, &count);
	const uint8_t *end;

	if (!count)
		return 0;
	*record = (struct luge_events_record){
		.thread = queue->state->thread,
		.sequence = (head - queue->first) / LUGE_SLOT_BYTES,
		.events_before = stream->calls.event_count,
		.anchor = luge_clock_anchor(),
		.slot_count = (uint32_t)count,
	};
	luge_packer_begin(scratch->packer);
	record->checkpoint_count = (uint32_t)pack_checkpoint(stream, scratch);
	luge_packer_add(scratch->packer, slots, count);
	end = luge_packer_finish(scratch->packer, scratch->packed);

	if (luge_calls_skim(&stream->calls, slots, count) < 0)
		return out_of_memory();
	stream->slots_since_checkpoint += count;
	record->event_count = (uint32_t)(stream->calls.event_count - record->events_before);

	/* Until the release, the slots are in the file twice. The sequence number tells readers so.
	 */
	luge_chunk_seal(&scratch->chunk, LUGE_CHUNK_EVENTS,
			sizeof(*record) + (size_t)(end - scratch->packed), 0);
	if (luge_trace_append(&scratch->chunk) < 0)
		return -ECANCELED;
	luge_queue_release(queue, count, stream->calls.event_count);
	return 0;
}

int luge_stream_drain_all(struct luge_stream *stream, struct luge_scratch *scratch)
{
	int error = 0;

	while (!error && luge_queue_backlog_bytes(&stream->queue))
		error = luge_stream_drain(stream, scratch);
	return error;
}
