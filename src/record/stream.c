#include "record/stream.h"

#include <errno.h>
#include <string.h>

#include "calls/track.h"
#include "clock/clock.h"
#include "format/anchors.h"
#include "format/chunk.h"
#include "record/feature.h"
#include "record/mode.h"
#include "record/workspace.h"
#include "trace/clock_jumps.h"

int luge_stream_out_of_memory(void)
{
	luge_trace_stop(LUGE_STOP_MEMORY, 0);
	return -ECANCELED;
}

void luge_stream_init(struct luge_stream *stream)
{
	stream->drain_lock = (struct luge_lock){0};
	stream->calls = (struct luge_calls){0};
	memset(stream->mode_state, 0, luge_config.mode->state_bytes);
	luge_heap_init(&stream->heap);
}

int luge_stream_feed_frames(struct luge_stream *stream, const struct luge_slot *slots, size_t count)
{
	return luge_calls_track(&stream->calls, slots, count);
}

/* Frames that are open at a patch change may return unseen, so checkpoints must not keep them. */
void luge_stream_drop_frames(struct luge_stream *stream, const struct luge_patch_change *change)
{
	luge_calls_pass_change(&stream->calls, change, 0);
}

int luge_stream_consume_all(struct luge_stream *stream)
{
	int error = 0;

	while (!error && luge_queue_backlog_bytes(&stream->queue))
		error = luge_config.mode->consume(stream);
	return error;
}

static void pass_change(struct luge_stream *stream, const struct luge_patch_change *change)
{
	luge_config.mode->pass_change(stream, change);
	stream->changes.number++;
}

void luge_stream_pass_changes(struct luge_stream *stream, uint64_t number)
{
	while (stream->changes.number < number)
		pass_change(stream, luge_changes_at(&stream->changes));
}

/* A change with a time in the future was made before the counter was reset. */
static size_t slots_before(const struct luge_slot *slots, size_t count,
			   const struct luge_patch_change *change)
{
	uint64_t now = luge_clock_ticks();

	if (change->ticks > now + luge_clock_ticks_in(LUGE_CLOCK_JUMP_MIN_NS))
		return 0;
	return luge_slots_before(slots, count, now, change->ticks);
}

int luge_stream_track(struct luge_stream *stream, uint64_t position)
{
	luge_clock_jumps_check();
	while (stream->tracked < position) {
		uint64_t end =
			LUGE_MIN(position, luge_queue_buffer_end(&stream->queue, stream->tracked));
		const struct luge_slot *slots = luge_queue_slot(&stream->queue, stream->tracked);
		const struct luge_patch_change *change = luge_changes_at(&stream->changes);
		size_t count = (size_t)(end - stream->tracked) / LUGE_SLOT_BYTES;
		size_t before = change ? slots_before(slots, count, change) : count;

		LUGE_EACH_FEATURE (feature, on_buffer)
			feature->on_buffer(&stream->queue.state->thread, slots, before,
					   stream->calls.current);
		if (luge_config.mode->feed(stream, slots, before) < 0)
			return luge_stream_out_of_memory();
		if (before < count)
			pass_change(stream, change);
		stream->tracked += before * LUGE_SLOT_BYTES;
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

void luge_stream_seal(size_t dates_bytes)
{
	struct luge_scratch *scratch = luge_scratch();
	const uint8_t *end = mempcpy(luge_packer_finish(scratch->packer, scratch->packed),
				     scratch->dates, dates_bytes);

	luge_chunk_seal(&scratch->chunk, LUGE_CHUNK_EVENTS,
			sizeof(scratch->events) + (size_t)(end - scratch->packed), 0);
}
