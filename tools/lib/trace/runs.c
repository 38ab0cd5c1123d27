#include "lib/trace/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
#include "lib/trace/chunks.h"
#include "lib/util/files.h"

size_t luge_tail_read(int fd, const struct luge_tracefile_tail *tail, uint64_t first,
		      struct luge_slot *slots)
{
	uint64_t offset =
		(tail->position + first * LUGE_SLOT_BYTES) & (tail->ring.content_bytes - 1);
	size_t count = (size_t)LUGE_MIN(tail->count - first, LUGE_BUFFER_MAX_SLOTS);

	if (tail->copy) {
		memcpy(slots, tail->copy + first, count * sizeof(*slots));
		return count;
	}
	count = (size_t)LUGE_MIN(count, (tail->ring.content_bytes - offset) / LUGE_SLOT_BYTES);
	return luge_read_at(fd, tail->ring.state_offset + LUGE_STATE_BYTES + offset, slots,
			    count * sizeof(*slots)) /
	       sizeof(*slots);
}

static void use_file(struct luge_runs *runs, struct luge_tracefile *trace)
{
	if (trace == runs->trace)
		return;
	if (runs->fd >= 0)
		close(runs->fd);
	runs->trace = trace;
	runs->fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (runs->fd < 0)
		luge_tracefile_warn(
			trace,
			"it can no longer be opened (%s); leave it in place while luge reads",
			luge_error_text(-errno));
}

void luge_runs_open(struct luge_runs *runs, struct luge_tracefile *trace)
{
	*runs = (struct luge_runs){
		.home = trace,
		.fd = -1,
		.unpacker = luge_check_alloc(luge_unpacker_create()),
		.payload.allocator = &luge_libc_allocator,
		.slots = luge_xcalloc(LUGE_CHUNK_MAX_SLOTS, sizeof(*runs->slots)),
	};
	use_file(runs, trace);
}

void luge_runs_close(struct luge_runs *runs)
{
	if (runs->fd >= 0)
		close(runs->fd);
	luge_unpacker_destroy(runs->unpacker);
	luge_bytes_release(&runs->payload);
	free(runs->slots);
}

static void begin_piece(struct luge_runs *runs)
{
	const struct luge_thread_piece *piece =
		runs->whole->pieces.count ? &runs->whole->pieces.items[runs->pieces_begun] : NULL;

	use_file(runs, piece ? piece->trace : runs->home);
	runs->thread = piece ? piece->thread : runs->whole;
	runs->pieces_begun++;
	runs->chunks_read = 0;
	runs->tail_slots_read = 0;
}

void luge_runs_start(struct luge_runs *runs, const struct luge_tracefile_thread *thread)
{
	runs->whole = thread;
	runs->pieces_begun = 0;
	begin_piece(runs);
	runs->sequence = runs->thread->first_sequence;
	runs->wants_checkpoint = true;
}

/* A chunk's anchor was read after its slots were filled, and so after its checkpoint's time. */
void luge_runs_seek(struct luge_runs *runs, uint64_t ns)
{
	for (size_t i = runs->thread->chunk_offsets.count; i-- > 1;) {
		uint64_t offset = runs->thread->chunk_offsets.items[i];
		struct luge_events_record record;

		if (offset &&
		    luge_read_at(runs->fd, offset + sizeof(struct luge_chunk), &record,
				 sizeof(record)) == sizeof(record) &&
		    record.checkpoint_count &&
		    luge_tracefile_anchor_ns(runs->home, record.anchor) < ns) {
			runs->chunks_read = i;
			runs->sequence = record.sequence;
			return;
		}
	}
}

/* Takes the chunk out of the index, so that a later walk does not count its loss again. */
static void lose_chunk(struct luge_runs *runs, size_t index, uint64_t bytes, uint64_t event_count)
{
	struct luge_tracefile *trace = runs->trace;
	struct luge_tracefile_thread *thread =
		&trace->threads.items[runs->thread - trace->threads.items];
	uint64_t offset = thread->chunk_offsets.items[index];

	luge_warn_of_damage(trace, offset, offset + bytes);
	thread->chunk_offsets.items[index] = 0;
	thread->event_count -= event_count;
	thread->lost_events += event_count;
	trace->event_count -= event_count;
	trace->lost_events += event_count;
}

/* Makes a run of what is new among the slots just read: a checkpoint's, and then the thread's. */
static void take_slots(struct luge_runs *runs, struct luge_run *run, uint64_t sequence,
		       size_t checkpoint_count, size_t count)
{
	bool follows_gap = sequence > runs->sequence;
	size_t skipped = 0;

	if (!follows_gap && !runs->wants_checkpoint)
		skipped = checkpoint_count + (size_t)LUGE_MIN(runs->sequence - sequence, count);
	*run = (struct luge_run){
		.slots = runs->slots + skipped,
		.count = checkpoint_count + count - skipped,
		.follows_gap = follows_gap,
		.gap_is_overwritten = follows_gap && sequence == runs->thread->first_sequence,
	};
	runs->sequence = sequence + count;
	runs->wants_checkpoint = false;
}

/* Converts all the slots just read to even ticks. */
static void make_even(struct luge_runs *runs, struct luge_run *run, struct luge_anchor anchor,
		      size_t count)
{
	luge_timebase_convert(&runs->home->timebase, anchor, runs->slots, count);
	run->anchor_ticks = luge_timebase_anchor(&runs->home->timebase, anchor);
}

static bool read_chunk(struct luge_runs *runs, size_t index, struct luge_run *run)
{
	uint64_t offset = runs->thread->chunk_offsets.items[index];
	struct luge_events_record record;
	struct luge_input input;
	struct luge_chunk chunk;
	size_t count;

	if (!offset)
		return false;
	/* It was sound when the trace was loaded, so the file has changed since. */
	if (luge_chunk_read(runs->fd, offset, &chunk, &runs->payload) < 0) {
		lose_chunk(runs, index, sizeof(chunk), 0);
		return false;
	}
	input = (struct luge_input){.data = runs->payload.data, .size = runs->payload.size};
	luge_input_copy(&input, &record, sizeof(record));
	/* An earlier file had all of it. */
	if (record.sequence + record.slot_count + record.dropped_count <= runs->sequence)
		return false;
	count = (size_t)record.checkpoint_count + record.slot_count;
	if (luge_unpacker_slots(runs->unpacker, &input, runs->slots, count) < 0) {
		lose_chunk(runs, index, luge_chunk_span(&chunk), record.event_count);
		return false;
	}
	take_slots(runs, run, record.sequence, record.checkpoint_count, record.slot_count);
	runs->sequence += record.dropped_count;
	run->dropped_count = record.dropped_count;
	make_even(runs, run, record.anchor, count);
	return true;
}

static bool read_tail(struct luge_runs *runs, struct luge_run *run)
{
	const struct luge_tracefile_tail *tail = &runs->thread->tail;
	size_t count;

	if (runs->sequence > tail->sequence)
		runs->tail_slots_read =
			LUGE_MAX(runs->tail_slots_read, runs->sequence - tail->sequence);
	if (runs->tail_slots_read >= tail->count)
		return false;
	count = luge_tail_read(runs->fd, tail, runs->tail_slots_read, runs->slots);
	if (!count)
		return false;
	take_slots(runs, run, tail->sequence + runs->tail_slots_read, 0, count);
	make_even(runs, run, tail->anchor, count);
	runs->tail_slots_read += count;
	return true;
}

bool luge_runs_next(struct luge_runs *runs, struct luge_run *run)
{
	for (;; begin_piece(runs)) {
		while (runs->fd >= 0 && runs->chunks_read < runs->thread->chunk_offsets.count) {
			if (read_chunk(runs, runs->chunks_read++, run))
				return true;
		}
		if (read_tail(runs, run))
			return true;
		if (runs->pieces_begun >= runs->whole->pieces.count)
			return false;
	}
}

struct luge_runs_place luge_runs_tell(const struct luge_runs *runs)
{
	return (struct luge_runs_place){*runs};
}

void luge_runs_return(struct luge_runs *runs, const struct luge_runs_place *place)
{
	use_file(runs, place->runs.trace);
	runs->whole = place->runs.whole;
	runs->pieces_begun = place->runs.pieces_begun;
	runs->thread = place->runs.thread;
	runs->chunks_read = place->runs.chunks_read;
	runs->tail_slots_read = place->runs.tail_slots_read;
	runs->sequence = place->runs.sequence;
	runs->wants_checkpoint = place->runs.wants_checkpoint;
}

uint64_t luge_run_first_ticks(const struct luge_run *run)
{
	for (size_t i = 0; i < run->count; i++) {
		if (luge_slot_kind(&run->slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
			return luge_run_ticks(run, i);
	}
	return LUGE_NEVER;
}

uint64_t luge_runs_first_ticks(struct luge_runs *runs, const struct luge_tracefile_thread *thread)
{
	uint64_t ticks = LUGE_NEVER;
	struct luge_run run;

	for (luge_runs_start(runs, thread); ticks == LUGE_NEVER && luge_runs_next(runs, &run);)
		ticks = luge_run_first_ticks(&run);
	return ticks;
}
