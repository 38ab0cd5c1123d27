/* Trace mode: every buffer becomes a chunk of the trace. */
#include <errno.h>

#include "calls/checkpoint.h"
#include "record/feature.h"
#include "record/ring.h"
#include "record/workspace.h"
#include "trace/trace.h"
#include "writers/modes.h"

/* A checkpoint is written once this many slots have passed for each of its own. */
#define SLOTS_PER_CHECKPOINT_SLOT 64
/* A checkpoint is dated once this many have passed since the last that was. */
#define SLOTS_PER_DATED_CHECKPOINT 32768

/* A stream's mode_state. */
struct checkpoints {
	uint64_t last_position;
	uint64_t last_dated_position;
	uint64_t entry_count; /* in the thread's chunks so far */
};

static const struct luge_feature *filtering_feature(void)
{
	LUGE_EACH_FEATURE (feature, filter_buffer)
		return feature;
	return NULL;
}

static int feed(struct luge_stream *stream, const struct luge_slot *slots, size_t count)
{
	const struct luge_feature *filter = filtering_feature();

	return filter ? filter->filter_buffer(&luge_scratch()->kept, &stream->calls, slots, count)
		      : luge_stream_feed_frames(stream, slots, count);
}

/*
 * Lets a reader pick up the open frames here, after damage or a seek. Returns its number of slots.
 * There is none within a pause, since a reader that began there would not leave the pause out.
 */
static size_t pack_checkpoint(struct luge_stream *stream)
{
	struct luge_scratch *scratch = luge_scratch();
	struct checkpoints *checkpoints = stream->mode_state;
	uint64_t slots_since = (stream->tracked - checkpoints->last_position) / LUGE_SLOT_BYTES;
	size_t count;

	if (stream->calls.has_forgotten || stream->calls.in_pause)
		return 0;
	count = luge_calls_checkpoint_count(&stream->calls);
	if (count > LUGE_CHECKPOINT_MAX_SLOTS || count * SLOTS_PER_CHECKPOINT_SLOT > slots_since)
		return 0;
	luge_calls_checkpoint(&stream->calls, scratch->checkpoint);
	luge_packer_add(scratch->packer, scratch->checkpoint, count);
	checkpoints->last_position = stream->tracked;
	return count;
}

/* Dates the checkpoint that was just packed, if that is due. Returns the size of the dates. */
static size_t date_checkpoint(struct luge_stream *stream)
{
	struct checkpoints *checkpoints = stream->mode_state;

	if ((stream->tracked - checkpoints->last_dated_position) / LUGE_SLOT_BYTES <
	    SLOTS_PER_DATED_CHECKPOINT)
		return 0;
	checkpoints->last_dated_position = stream->tracked;
	return luge_dates_write(&stream->calls, checkpoints->entry_count, luge_scratch()->dates);
}

static int drain(struct luge_stream *stream)
{
	struct luge_scratch *scratch = luge_scratch();
	struct luge_events_record *record = &scratch->events;
	struct luge_kept_slots *kept = filtering_feature() ? &scratch->kept : NULL;
	struct checkpoints *checkpoints = stream->mode_state;
	struct luge_queue *queue = &stream->queue;
	uint64_t head = atomic_load_explicit(&queue->head, memory_order_relaxed);
	size_t count, dates_bytes;
	const struct luge_slot *slots = luge_queue_peek(queue, &count);

	if (!count)
		return 0;
	*record = luge_stream_describe(stream, head);
	record->events_before = stream->calls.event_count;
	luge_packer_begin(scratch->packer);
	record->checkpoint_count = (uint32_t)pack_checkpoint(stream);
	dates_bytes = record->checkpoint_count ? date_checkpoint(stream) : 0;
	/* Packing comes first if it can, as its work hides the wait for another core's slots. */
	if (kept)
		kept->count = 0;
	else
		luge_packer_add(scratch->packer, slots, count);
	if (luge_stream_track(stream, head + count * LUGE_SLOT_BYTES) < 0)
		return -ECANCELED;
	record->slot_count = (uint32_t)(kept ? kept->count : count);
	record->dropped_count = (uint32_t)count - record->slot_count;
	if (kept)
		luge_packer_add(scratch->packer, kept->slots, kept->count);
	record->event_count = (uint32_t)(stream->calls.event_count - record->events_before);
	checkpoints->entry_count += luge_packer_entry_count(scratch->packer);
	luge_stream_seal(dates_bytes);

	/* Until the release, the slots are in the file twice. Their sequence number says so. */
	if (luge_trace_append(&scratch->chunk) < 0)
		return -ECANCELED;
	luge_queue_release(queue, count, stream->calls.event_count);
	return 0;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	struct checkpoints *checkpoints = stream->mode_state;

	if (luge_ring_begin(stream, thread) < 0)
		return -ECANCELED;
	*checkpoints = (struct checkpoints){.last_position = stream->queue.first,
					    .last_dated_position = stream->queue.first};
	return 0;
}

const struct luge_mode_ops luge_trace_mode = {
	.sled_kinds = LUGE_ENTRY_SLEDS | LUGE_EXIT_SLEDS | LUGE_USER_EVENT_SLEDS,
	.call_trampoline = LUGE_TRAMPOLINE_CALL,
	.state_bytes = sizeof(struct checkpoints),
	.least_buffers = 1,
	.drains = true,
	.open_hot_state = luge_ring_open_hot_state,
	.open = luge_ring_open,
	.begin = begin,
	.flush = luge_stream_consume_all,
	.retire = luge_stream_consume_all,
	.consume = drain,
	.feed = feed,
	.pass_change = luge_stream_drop_frames,
	.after_fork_child = luge_ring_after_fork_child,
};
