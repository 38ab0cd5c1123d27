#include "record/stream.h"

#include <errno.h>

#include "calls/track.h"
#include "clock/clock.h"
#include "features/budget/usage.h"
#include "format/anchors.h"
#include "format/chunk.h"
#include "record/config.h"
#include "record/ring.h"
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
	stream->fold = NULL;
	luge_heap_init(&stream->heap);
}

int luge_stream_open(struct luge_stream *stream, struct luge_failure *refusal)
{
	bool is_off;

	stream->changes = luge_changes_recent(&is_off);
	if (stream->fold) {
		stream->fold->progress.change_count = stream->changes.number;
		stream->fold->progress.is_off = is_off;
	}
	return luge_growth_open(stream, refusal) ? 0 : -ENOSPC;
}

int luge_stream_begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	luge_calls_release(&stream->calls);
	if (luge_calls_init(&stream->calls, &stream->heap.allocator, NULL) < 0)
		return luge_stream_out_of_memory();
	luge_growth_begin(stream);
	luge_queue_restart(&stream->queue, thread);
	stream->tracked = stream->queue.first;
	return 0;
}

void luge_stream_after_fork_child(struct luge_stream *stream)
{
	luge_growth_after_fork_child(stream);
	luge_queue_publish(&stream->queue, stream->queue.head);
}

/* Frames that are open at a switch may return unseen, so checkpoints must not keep them. */
static void pass_change(struct luge_stream *stream, const struct luge_patch_change *change)
{
	if (stream->fold)
		luge_profiler_pass_change(stream->fold, change);
	else
		luge_calls_pass_change(&stream->calls, change, 0);
	stream->changes.number++;
}

void luge_stream_pass_changes(struct luge_stream *stream, uint64_t number)
{
	while (stream->changes.number < number)
		pass_change(stream, luge_changes_at(&stream->changes));
}

/* A profile keeps no moments, so a jump of the clock must be taken out before it is folded in. */
static int fold(struct luge_stream *stream, const struct luge_slot *slots, size_t count)
{
	int error = 0;

	for (size_t part; count && !error; slots += part, count -= part) {
		part = luge_clock_jumps_bridge(&stream->fold->progress.last_ticks, slots, count);
		error = luge_profiler_feed(stream->fold, slots, part);
	}
	return error;
}

static int feed(struct luge_stream *stream, struct luge_call_filter *sieve,
		const struct luge_slot *slots, size_t count)
{
	if (luge_config.settings.budget_ppm)
		luge_usage_feed(slots, count);
	if (sieve)
		return luge_call_filter_feed(sieve, &stream->calls, slots, count);
	return stream->fold ? fold(stream, slots, count)
			    : luge_calls_track(&stream->calls, slots, count);
}

/* A record that seems yet to come is from before the counter was reset. */
static size_t slots_before(const struct luge_slot *slots, size_t count,
			   const struct luge_patch_change *change)
{
	uint64_t now = luge_clock_ticks();

	if (change->ticks > now + luge_clock_ticks_in(LUGE_CLOCK_JUMP_MIN_NS))
		return 0;
	return luge_slots_before(slots, count, now, change->ticks);
}

int luge_stream_track(struct luge_stream *stream, uint64_t position, struct luge_call_filter *sieve)
{
	luge_clock_jumps_check();
	while (stream->tracked < position) {
		uint64_t end =
			LUGE_MIN(position, luge_queue_buffer_end(&stream->queue, stream->tracked));
		const struct luge_slot *slots = luge_queue_slot(&stream->queue, stream->tracked);
		const struct luge_patch_change *change = luge_changes_at(&stream->changes);
		size_t count = (size_t)(end - stream->tracked) / LUGE_SLOT_BYTES;
		size_t before = change ? slots_before(slots, count, change) : count;

		if (feed(stream, sieve, slots, before) < 0)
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

void luge_stream_seal(struct luge_scratch *scratch)
{
	const uint8_t *end = luge_packer_finish(scratch->packer, scratch->packed);

	luge_chunk_seal(&scratch->chunk, LUGE_CHUNK_EVENTS,
			sizeof(scratch->events) + (size_t)(end - scratch->packed), 0);
}
