/* Trace mode: every buffer becomes a chunk of the trace. */
#include <errno.h>

#include "record/config.h"
#include "record/mode.h"
#include "trace/trace.h"
#include "trampolines/cost.h"

/* A checkpoint is written once this many slots have passed for each of its own. */
#define SLOTS_PER_CHECKPOINT_SLOT 64

/* Lets a reader pick up the open frames here, after damage. Returns its number of slots. */
static size_t pack_checkpoint(struct luge_stream *stream, struct luge_scratch *scratch)
{
	uint64_t slots_since =
		(stream->tracked - stream->chunks.checkpoint_position) / LUGE_SLOT_BYTES;
	size_t count;

	if (stream->calls.has_forgotten)
		return 0;
	count = luge_calls_checkpoint_count(&stream->calls);
	if (count > LUGE_CHECKPOINT_MAX_SLOTS || count * SLOTS_PER_CHECKPOINT_SLOT > slots_since)
		return 0;
	luge_calls_checkpoint(&stream->calls, scratch->checkpoint);
	luge_packer_add(scratch->packer, scratch->checkpoint, count);
	stream->chunks.checkpoint_position = stream->tracked;
	return count;
}

/* Whether the thread drains for itself, and already spends most of its time on recording. */
static bool has_no_time_to_spare(const struct luge_slot *slots, size_t count, uint64_t last_ticks)
{
	return !luge_config.helper_drains && luge_slot_kind(slots) < LUGE_SLOT_FIRST_UNTIMED &&
	       (double)luge_ticks_since(last_ticks, luge_slot_ticks(slots)) <
		       2 * (double)count * luge_cost_event_ticks();
}

static int drain(struct luge_stream *stream, struct luge_scratch *scratch)
{
	struct luge_events_record *record = &scratch->events;
	struct luge_call_filter *sieve = luge_config.has_sieve ? &scratch->sieve : NULL;
	struct luge_queue *queue = &stream->queue;
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
	size_t count;
	const struct luge_slot *slots = luge_queue_peek(queue, &count);

	if (!count)
		return 0;
	*record = luge_stream_describe(stream, head);
	record->events_before = stream->calls.event_count;
	luge_packer_begin(scratch->packer);
	record->checkpoint_count = (uint32_t)pack_checkpoint(stream, scratch);
	if (sieve)
		sieve->count = 0;
	if (luge_stream_track(stream, head + count * LUGE_SLOT_BYTES, sieve) < 0)
		return -ECANCELED;
	record->slot_count = (uint32_t)(sieve ? sieve->count : count);
	record->dropped_count = (uint32_t)count - record->slot_count;
	luge_packer_add(scratch->packer, sieve ? sieve->slots : slots, record->slot_count);
	record->event_count = (uint32_t)(stream->calls.event_count - record->events_before);
	if (has_no_time_to_spare(slots, count, stream->calls.last_ticks))
		luge_packer_hurry(scratch->packer);
	luge_stream_seal(scratch);

	/* Until the release, the slots are in the file twice. Their sequence number says so. */
	if (luge_trace_append(&scratch->chunk) < 0)
		return -ECANCELED;
	luge_queue_release(queue, count, stream->calls.event_count);
	return 0;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	if (luge_stream_begin(stream, thread) < 0)
		return -ECANCELED;
	stream->chunks.checkpoint_position = stream->queue.first;
	return 0;
}

const struct luge_mode_ops luge_trace_mode = {
	.open = luge_stream_open,
	.begin = begin,
	.after_fork_child = luge_stream_after_fork_child,
	.consume = drain,
	.flush = luge_mode_consume_all,
	.retire = luge_mode_consume_all,
};
