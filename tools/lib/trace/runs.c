#include "lib/trace/runs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/trace/groups.h"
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

uint64_t luge_thread_end_sequence(const struct luge_tracefile_thread *thread)
{
	uint64_t end = thread->pieces.count ? 0 : luge_piece_end_sequence(thread);

	for (size_t i = 0; i < thread->pieces.count; i++)
		end = LUGE_MAX(end, luge_piece_end_sequence(thread->pieces.items[i].thread));
	return end;
}

int luge_runs_open(struct luge_runs *runs, const struct luge_tracefile *trace)
{
	*runs = (struct luge_runs){
		.home = trace,
		.fd = -1,
		.unpacker = luge_unpacker_create(),
		.chunk.allocator = &luge_libc_allocator,
		.slots = malloc(LUGE_CHUNK_MAX_SLOTS * sizeof(*runs->slots)),
	};
	if (!runs->unpacker || !runs->slots)
		runs->error = -ENOMEM;
	luge_runs_use_file(runs, trace);
	return runs->error;
}

void luge_runs_close(struct luge_runs *runs)
{
	if (runs->fd >= 0)
		close(runs->fd);
	luge_unpacker_destroy(runs->unpacker);
	luge_bytes_release(&runs->chunk);
	free(runs->slots);
	free(runs->damage.items);
	free(runs->ages.items);
	free(runs->listed.items);
}

void luge_runs_close_into(struct luge_runs *runs, struct luge_tracefile *trace)
{
	for (size_t i = 0; i < runs->damage.count && !runs->error; i++)
		runs->error = luge_tracefile_add_damage(trace, &runs->damage.items[i]);
	luge_tracefile_got_memory(trace, !runs->error);
	luge_runs_close(runs);
}

void luge_runs_start(struct luge_runs *runs, const struct luge_tracefile_thread *thread)
{
	runs->place = (struct luge_runs_place){.whole = thread, .wants_checkpoint = true};
	luge_runs_use_piece(runs, 0);
	runs->sequence = runs->thread->first_sequence;
	runs->end_sequence = UINT64_MAX;
}

/* Of the gap before this slot. A cut has the pieces of a ring's snapshots in one file. */
static bool is_overwritten(const struct luge_runs *runs, uint64_t sequence)
{
	const struct luge_tracefile *trace = runs->trace;

	return sequence == runs->thread->first_sequence ||
	       (luge_tracefile_is_cut(trace) && trace->process.mode == LUGE_MODE_RING &&
		!trace->is_partial && !trace->is_damaged);
}

/*
 * Makes a run of what is new among the slots just read: a checkpoint's, and then the thread's, as
 * the record describes them.
 */
static void take_slots(struct luge_runs *runs, struct luge_run *run,
		       const struct luge_events_record *record)
{
	const struct luge_timebase *timebase = &runs->home->timebase;
	size_t count = (size_t)record->checkpoint_count + record->slot_count;
	bool follows_gap = record->sequence > runs->sequence;
	bool is_whole = follows_gap || runs->place.wants_checkpoint;
	size_t skipped = 0;

	if (!is_whole)
		skipped = record->checkpoint_count +
			  (size_t)LUGE_MIN(runs->sequence - record->sequence, record->slot_count);
	luge_timebase_convert(timebase, record->anchor, runs->slots, count);
	*run = (struct luge_run){
		.slots = runs->slots + skipped,
		.count = count - skipped,
		.checkpoint_count = is_whole ? record->checkpoint_count : 0,
		.dropped_count = record->dropped_count,
		.anchor_ticks = luge_timebase_anchor(timebase, record->anchor),
		.follows_gap = follows_gap,
		.gap_is_overwritten = follows_gap && is_overwritten(runs, record->sequence),
	};
	runs->sequence = record->sequence + record->slot_count + record->dropped_count;
	runs->place.wants_checkpoint = false;
}

/* The next chunk of the piece that has a slot which no earlier piece had; or NULL. */
static const struct luge_listed_chunk *peek_chunk(struct luge_runs *runs)
{
	struct luge_runs_place *place = &runs->place;

	for (; place->group < runs->thread->groups.count; place->group++, place->chunk = 0) {
		size_t count;
		const struct luge_listed_chunk *listed =
			luge_runs_list(runs, &runs->thread->groups.items[place->group], &count);

		for (; place->chunk < count; place->chunk++) {
			const struct luge_listed_chunk *chunk = &listed[place->chunk];

			if (chunk->sequence + chunk->sequence_count > runs->sequence)
				return chunk;
		}
	}
	return NULL;
}

static bool read_chunk(struct luge_runs *runs, const struct luge_listed_chunk *chunk,
		       struct luge_run *run)
{
	struct luge_events_record record;
	struct luge_input columns;

	runs->place.chunk++;
	if (luge_runs_fetch(runs, chunk, &record, &columns)) {
		if (!luge_unpacker_slots(runs->unpacker, &columns, runs->slots,
					 (size_t)record.checkpoint_count + record.slot_count)) {
			take_slots(runs, run, &record);
			return true;
		}
		luge_runs_lose(runs, chunk);
	}
	return false;
}

static bool read_tail(struct luge_runs *runs, uint64_t sequence, struct luge_run *run)
{
	const struct luge_tracefile_tail *tail = &runs->thread->tail;
	struct luge_events_record record = {
		.sequence = sequence,
		.anchor = tail->anchor,
		.slot_count = (uint32_t)luge_tail_read(runs->fd, tail, sequence - tail->sequence,
						       runs->slots),
	};

	if (record.slot_count)
		take_slots(runs, run, &record);
	return record.slot_count;
}

/* An empty run, for a gap that no slots follow. The thread resumes at `sequence`, if at all. */
static int give_gap(struct luge_runs *runs, uint64_t sequence, struct luge_run *run)
{
	*run = (struct luge_run){
		.slots = runs->slots,
		.anchor_ticks = runs->home->process.start.ticks,
		.follows_gap = true,
		.gap_is_overwritten = is_overwritten(runs, sequence),
	};
	runs->sequence = sequence;
	runs->place.wants_checkpoint = true;
	return 1;
}

int luge_runs_next(struct luge_runs *runs, struct luge_run *run)
{
	struct luge_runs_place *place = &runs->place;

	while (!runs->error && runs->sequence < runs->end_sequence) {
		const struct luge_listed_chunk *chunk = peek_chunk(runs);
		const struct luge_tracefile_tail *tail = &runs->thread->tail;
		uint64_t next = LUGE_MAX(chunk ? chunk->sequence : tail->sequence, runs->sequence);
		bool has_slots = chunk || next - tail->sequence < tail->count;

		if (runs->error)
			break;
		if (has_slots && next >= runs->end_sequence)
			return give_gap(runs, next, run);
		if (chunk ? read_chunk(runs, chunk, run) : has_slots && read_tail(runs, next, run))
			return 1;
		if (chunk)
			continue;
		if (place->piece + 1 == luge_thread_piece_count(place->whole)) {
			next = luge_thread_end_sequence(place->whole);
			return runs->sequence < next ? give_gap(runs, next, run) : 0;
		}
		luge_runs_use_piece(runs, ++place->piece);
		place->group = place->chunk = 0;
	}
	return runs->error ? -ENOMEM : 0;
}

static void check_group(struct luge_runs *runs, const struct luge_chunk_group *group)
{
	size_t count;
	const struct luge_listed_chunk *listed = luge_runs_list(runs, group, &count);
	struct luge_events_record record;
	struct luge_input rest;

	for (size_t i = 0; i < count; i++)
		luge_runs_fetch(runs, &listed[i], &record, &rest);
}

int luge_runs_check(struct luge_runs *runs)
{
	const struct luge_runs_place place = luge_runs_tell(runs);

	luge_runs_use_file(runs, runs->home);
	for (size_t t = 0; t < runs->home->threads.count; t++) {
		runs->thread = &runs->home->threads.items[t];
		for (size_t i = 0; i < runs->thread->groups.count && !runs->error; i++) {
			if (runs->thread->groups.items[i].list_offset)
				check_group(runs, &runs->thread->groups.items[i]);
		}
	}
	if (place.whole)
		luge_runs_return(runs, &place);
	return runs->error;
}

struct luge_runs_place luge_runs_tell(const struct luge_runs *runs)
{
	struct luge_runs_place place = runs->place;

	place.sequence = runs->sequence;
	place.end_sequence = runs->end_sequence;
	return place;
}

void luge_runs_return(struct luge_runs *runs, const struct luge_runs_place *place)
{
	runs->place = *place;
	runs->sequence = place->sequence;
	runs->end_sequence = place->end_sequence;
	luge_runs_use_piece(runs, place->piece);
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

	for (luge_runs_start(runs, thread); ticks == LUGE_NEVER && luge_runs_next(runs, &run) > 0;)
		ticks = luge_run_first_ticks(&run);
	return ticks;
}
