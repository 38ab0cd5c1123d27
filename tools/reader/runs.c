#include "reader/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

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

static bool read_chunk(struct luge_runs *runs, uint64_t offset, struct luge_run *run)
{
	struct luge_events_record record;
	struct luge_input input;
	struct luge_chunk chunk;
	size_t count, skipped;

	if (luge_chunk_read(runs->fd, offset, &chunk, &runs->payload) < 0)
		return false;
	input = (struct luge_input){.data = runs->payload.data, .size = runs->payload.size};
	luge_input_copy(&input, &record, sizeof(record));
	count = (size_t)record.checkpoint_count + record.slot_count;
	if (luge_unpacker_slots(runs->unpacker, &input, runs->slots, count) < 0) {
		runs->trace->lost_events += record.event_count;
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
		uint64_t offset = thread->chunk_offsets.items[runs->chunks_read++];

		if (read_chunk(runs, offset, run))
			return true;
		luge_warn_of_damage(runs->trace, offset, offset + runs->payload.size);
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
