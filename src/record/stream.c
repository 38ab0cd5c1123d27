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

	stream->switches = luge_switches_recent(&is_off);
	if (stream->fold) {
		stream->fold->progress.switch_count = stream->switches.number;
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
	stream->followed = stream->queue.first;
	return 0;
}

void luge_stream_disown(struct luge_stream *stream)
{
	luge_growth_disown(stream);
	luge_queue_publish(&stream->queue, stream->queue.head);
}

/* Frames that are open at a switch may return unseen, so checkpoints must not keep them. */
static void pass_switch(struct luge_stream *stream, const struct luge_switch_record *change)
{
	if (stream->fold)
		luge_fold_pass_switch(stream->fold, change);
	else
		luge_calls_pass_switch(&stream->calls, change, 0);
	stream->switches.number++;
}

void luge_stream_pass_switches(struct luge_stream *stream, uint64_t number)
{
	while (stream->switches.number < number)
		pass_switch(stream, luge_switches_at(&stream->switches));
}

/* A profile keeps no moments, so a jump of the clock must be taken out before it is folded in. */
static int fold(struct luge_stream *stream, const struct luge_slot *slots, size_t count)
{
	int error = 0;

	for (size_t part; count && !error; slots += part, count -= part) {
		part = luge_clock_jumps_bridge(&stream->fold->progress.last_ticks, slots, count);
		error = luge_fold_feed(stream->fold, slots, part);
	}
	return error;
}

static int feed(struct luge_stream *stream, struct luge_sieve *sieve, const struct luge_slot *slots,
		size_t count)
{
	if (luge_config.settings.budget_ppm)
		luge_meter_feed(slots, count);
	if (sieve)
		return luge_sieve_feed(sieve, &stream->calls, slots, count);
	return stream->fold ? fold(stream, slots, count)
			    : luge_calls_skim(&stream->calls, slots, count);
}

/* A record that seems yet to come is from before the counter was reset. */
static size_t slots_before(const struct luge_slot *slots, size_t count,
			   const struct luge_switch_record *change)
{
	uint64_t now = luge_clock_ticks();

	if (change->ticks > now + luge_clock_ticks_in(LUGE_CLOCK_JUMP_MIN_NS))
		return 0;
	return luge_slots_before(slots, count, now, change->ticks);
}

int luge_stream_follow(struct luge_stream *stream, uint64_t position, struct luge_sieve *sieve)
{
	luge_clock_jumps_check();
	while (stream->followed < position) {
		uint64_t end =
			LUGE_MIN(position, luge_queue_buffer_end(&stream->queue, stream->followed));
		const struct luge_slot *slots = luge_queue_slot(&stream->queue, stream->followed);
		const struct luge_switch_record *change = luge_switches_at(&stream->switches);
		size_t count = (size_t)(end - stream->followed) / LUGE_SLOT_BYTES;
		size_t before = change ? slots_before(slots, count, change) : count;

		if (feed(stream, sieve, slots, before) < 0)
			return luge_stream_out_of_memory();
		if (before < count)
			pass_switch(stream, change);
		stream->followed += before * LUGE_SLOT_BYTES;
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
