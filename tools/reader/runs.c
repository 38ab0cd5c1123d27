#include "reader/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "format/chunk.h"
#include "reader/loader.h"

void luge_runs_open(struct luge_runs *runs, struct luge_trace *trace)
{
	*runs = (struct luge_runs){
		.trace = trace,
		.unpacker = luge_need(luge_unpacker_create()),
		.payload.allocator = &luge_libc_allocator,
		.slots = luge_new(LUGE_CHUNK_MAX_SLOTS, sizeof(*runs->slots)),
	};
	runs->fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (runs->fd < 0)
		luge_trace_warn(
			trace,
			"it can no longer be opened (%s); leave it in place while luge reads",
			luge_error_text(-errno));
}

void luge_runs_close(struct luge_runs *runs)
{
	if (runs->fd >= 0)
		close(runs->fd);
	luge_unpacker_destroy(runs->unpacker);
	luge_bytes_release(&runs->payload);
	free(runs->slots);
}

void luge_runs_start(struct luge_runs *runs, const struct luge_trace_thread *thread)
{
	runs->thread = thread;
	runs->chunks_read = 0;
	runs->tail_slots_read = 0;
	runs->sequence = 0;
}

/* Takes the chunk out of the index, so that a later walk does not count its loss again. */
static void lose_chunk(struct luge_runs *runs, size_t index, uint64_t bytes, uint64_t event_count)
{
	struct luge_trace *trace = runs->trace;
	struct luge_trace_thread *thread =
		&trace->threads.items[runs->thread - trace->threads.items];
	uint64_t offset = thread->chunk_offsets.items[index];

	luge_warn_of_damage(trace, offset, offset + bytes);
	thread->chunk_offsets.items[index] = 0;
	thread->event_count -= event_count;
	thread->lost_events += event_count;
	trace->event_count -= event_count;
	trace->lost_events += event_count;
}

static bool read_chunk(struct luge_runs *runs, size_t index, struct luge_run *run)
{
	uint64_t offset = runs->thread->chunk_offsets.items[index];
	struct luge_events_record record;
	struct luge_input input;
	struct luge_chunk chunk;
	size_t count, skipped;

	if (!offset)
		return false;
	/* It was sound when the trace was loaded, so the file has changed since. */
	if (luge_chunk_read(runs->fd, offset, &chunk, &runs->payload) < 0) {
		lose_chunk(runs, index, sizeof(chunk), 0);
		return false;
	}
	input = (struct luge_input){.data = runs->payload.data, .size = runs->payload.size};
	luge_input_copy(&input, &record, sizeof(record));
	count = (size_t)record.checkpoint_count + record.slot_count;
	if (luge_unpacker_slots(runs->unpacker, &input, runs->slots, count) < 0) {
		lose_chunk(runs, index, luge_chunk_span(&chunk), record.event_count);
		return false;
	}
	skipped = record.sequence == runs->sequence ? record.checkpoint_count : 0;
	*run = (struct luge_run){.slots = runs->slots + skipped,
				 .count = count - LUGE_MIN(count, skipped),
				 .anchor_ticks = record.anchor.ticks,
				 .follows_gap = record.sequence != runs->sequence};
	runs->sequence = record.sequence + record.slot_count;
	return true;
}

bool luge_runs_next(struct luge_runs *runs, struct luge_run *run)
{
	const struct luge_trace_thread *thread = runs->thread;
	const struct luge_trace_tail *tail = &thread->tail;

	while (runs->fd >= 0 && runs->chunks_read < thread->chunk_offsets.count) {
		if (read_chunk(runs, runs->chunks_read++, run))
			return true;
	}
	if (runs->tail_slots_read == tail->count)
		return false;
	*run = (struct luge_run){
		.slots = runs->slots,
		.count = luge_tail_read(runs->fd, tail, runs->tail_slots_read, runs->slots),
		.anchor_ticks = tail->anchor.ticks,
		.follows_gap = !runs->tail_slots_read && tail->sequence != runs->sequence,
	};
	runs->tail_slots_read += run->count;
	return run->count;
}
