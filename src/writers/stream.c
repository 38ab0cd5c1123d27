#include "writers/stream.h"

#include <errno.h>

#include "clock/clock.h"
#include "format/chunk.h"
#include "format/skim.h"
#include "writers/trace.h"

static _Atomic uint64_t switch_ticks;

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
	luge_queue_restart(&stream->queue, thread);
	stream->followed = stream->checkpoint_position = stream->queue.first;
	stream->passed_switch_ticks = atomic_load(&switch_ticks);
	stream->checkpoint_events = 0;
	stream->frozen.from = stream->frozen.to = 0;
	return 0;
}

void luge_stream_note_switch(uint64_t ticks)
{
	atomic_store(&switch_ticks, ticks);
}

/*
 * The index of the first slot from after the latest switch, if the frames have yet to pass it; or
 * `count`.
 */
static size_t find_switch(struct luge_stream *stream, const struct luge_slot *slots, size_t count)
{
	uint64_t ticks = atomic_load(&switch_ticks);

	for (size_t i = 0; i < count && ticks != stream->passed_switch_ticks; i++) {
		if (luge_slot_is_event(luge_slot_kind(&slots[i])) &&
		    luge_ticks_since(luge_slot_ticks(&slots[i]), ticks) >= 0) {
			stream->passed_switch_ticks = ticks;
			return i;
		}
	}
	return count;
}

int luge_stream_follow(struct luge_stream *stream, uint64_t position)
{
	while (stream->followed < position) {
		uint64_t end =
			LUGE_MIN(position, luge_queue_buffer_end(&stream->queue, stream->followed));
		const struct luge_slot *slots = luge_queue_slot(&stream->queue, stream->followed);
		size_t count = (size_t)(end - stream->followed) / LUGE_SLOT_BYTES;
		size_t before_switch = find_switch(stream, slots, count);

		if (luge_calls_skim(&stream->calls, slots, before_switch) < 0)
			return out_of_memory();
		if (before_switch < count)
			luge_calls_end_all(&stream->calls, 0, LUGE_END_CUT);
		stream->followed += before_switch * LUGE_SLOT_BYTES;
	}
	return 0;
}

struct luge_events_record luge_stream_describe(const struct luge_stream *stream, uint64_t position)
{
	return (struct luge_events_record){
		.thread = stream->queue.state->thread,
		.sequence = (position - stream->queue.first) / LUGE_SLOT_BYTES,
		.anchor = luge_clock_anchor(),
	};
}

void luge_stream_seal(struct luge_scratch *scratch)
{
	const uint8_t *end = luge_packer_finish(scratch->packer, scratch->packed);

	luge_chunk_seal(&scratch->chunk, LUGE_CHUNK_EVENTS,
			sizeof(scratch->events) + (size_t)(end - scratch->packed), 0);
}
