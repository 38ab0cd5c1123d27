/* The slots that are still in rings: all that a killed or running process has not drained. */
#include <stdlib.h>
#include <string.h>

#include "reader/loader.h"

size_t luge_tail_read(int fd, const struct luge_trace_tail *tail, uint64_t first,
		      struct luge_slot *slots)
{
	uint64_t offset = (tail->position + first * LUGE_SLOT_BYTES) & (tail->ring.ring_bytes - 1);
	size_t count = (size_t)LUGE_MIN(tail->count - first, LUGE_BUFFER_MAX_SLOTS);

	if (tail->copy) {
		memcpy(slots, tail->copy + first, count * sizeof(*slots));
		return count;
	}
	count = (size_t)LUGE_MIN(count, (tail->ring.ring_bytes - offset) / LUGE_SLOT_BYTES);
	return luge_read_at(fd, tail->ring.state_offset + LUGE_RING_STATE_BYTES + offset, slots,
			    count * sizeof(*slots)) /
	       sizeof(*slots);
}

static bool read_state(int fd, const struct luge_ring_record *ring, struct luge_ring_state *state)
{
	return luge_read_at(fd, ring->state_offset, state, sizeof(*state)) == sizeof(*state);
}

/* From the head to the limit, empty slots included. */
static struct luge_trace_tail whole_tail(const struct luge_loaded_ring *ring)
{
	const struct luge_ring_state *state = &ring->state;

	return (struct luge_trace_tail){
		.ring = ring->record,
		.position = state->head,
		.sequence = (state->head - state->first) / LUGE_SLOT_BYTES,
		.count = (state->limit - state->head) / LUGE_SLOT_BYTES,
		.anchor = state->anchors[state->current_anchor % 2],
		.copy = ring->copy,
	};
}

/* Shortens the tail to its filled slots, and returns how many of them are events. */
static uint64_t measure(struct luge_loader *loader, struct luge_trace_tail *tail, uint64_t *ticks)
{
	struct luge_slot *slots = luge_new(LUGE_BUFFER_MAX_SLOTS, sizeof(*slots));
	uint64_t events = 0;
	uint64_t filled = 0;
	size_t count, i;

	do {
		count = luge_tail_read(loader->chunks.fd, tail, filled, slots);
		for (i = 0; i < count && !luge_slot_is_empty(&slots[i]); i++) {
			events += luge_slot_is_event(luge_slot_kind(&slots[i]));
			if (luge_slot_kind(&slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
				*ticks = luge_slot_ticks(&slots[i]);
		}
		filled += i;
	} while (count && i == count);
	tail->count = filled;
	free(slots);
	return events;
}

/*
 * A slot's time is stored before its tag, but a copy may take them in either order, so the filled
 * slots are found first and copied afterwards. Whatever the thread overwrites meanwhile it has
 * drained, and the chunks that are read next replace that part of the copy.
 */
static bool copy_live(struct luge_loader *loader, struct luge_loaded_ring *ring)
{
	struct luge_trace_tail tail = whole_tail(ring);
	struct luge_ring_state after;
	uint64_t copied = 0;
	uint64_t ticks;

	measure(loader, &tail, &ticks);
	ring->copy = luge_new((size_t)tail.count, sizeof(*ring->copy));
	for (size_t count = 1; count; copied += count)
		count = luge_tail_read(loader->chunks.fd, &tail, copied, ring->copy + copied);
	ring->state.limit = ring->state.head + copied * LUGE_SLOT_BYTES;
	return read_state(loader->chunks.fd, &ring->record, &after) && after.head <= after.limit &&
	       after.first == ring->state.first && after.thread.serial == ring->state.thread.serial;
}

void luge_loader_read_rings(struct luge_loader *loader)
{
	for (size_t i = 0; i < loader->rings.count; i++) {
		struct luge_loaded_ring *ring = &loader->rings.items[i];
		const struct luge_ring_state *state = &ring->state;
		uint64_t offset = ring->record.state_offset;

		/* Otherwise it has no owner yet, or is between two. */
		if (!read_state(loader->chunks.fd, &ring->record, &ring->state) ||
		    !state->thread.serial || state->head > state->limit)
			continue;
		if (state->limit - state->head <= ring->record.ring_bytes &&
		    state->head >= state->first &&
		    (state->head | state->limit | state->first) % LUGE_SLOT_BYTES == 0 &&
		    state->events_before <=
			    (state->head - state->first) / LUGE_SLOT_BYTES + LUGE_BUFFER_MAX_SLOTS)
			ring->is_read = !loader->trace->is_live || copy_live(loader, ring);
		else if (!loader->trace->is_live)
			luge_warn_of_damage(loader->trace, offset, offset + sizeof(*state));
	}
}

/* A process can die between writing a chunk and freeing its slots. */
static void drop_drained(struct luge_trace_tail *tail, uint64_t next_sequence)
{
	uint64_t drained = LUGE_MIN(next_sequence - tail->sequence, tail->count);

	tail->count -= drained;
	tail->position += drained * LUGE_SLOT_BYTES;
	tail->sequence = next_sequence;
	if (tail->copy)
		memmove(tail->copy, tail->copy + drained,
			(size_t)tail->count * sizeof(*tail->copy));
}

static void attach(struct luge_loader *loader, struct luge_loaded_ring *ring)
{
	struct luge_trace_thread *thread = luge_loader_thread(loader, &ring->state.thread);
	uint64_t expected = thread->event_count + thread->lost_events;
	struct luge_trace_tail *tail = &thread->tail;
	uint64_t ticks = 0;

	if (tail->ring.ring_bytes)
		return;
	*tail = whole_tail(ring);
	ring->copy = NULL;
	if (tail->sequence <= thread->next_sequence)
		drop_drained(tail, thread->next_sequence);
	else if (ring->state.events_before > expected)
		thread->lost_events += ring->state.events_before - expected;
	thread->event_count += measure(loader, tail, &ticks);
	if (!tail->anchor.ns)
		tail->anchor = loader->last_anchor;
	/* A process that exited wrote a later anchor in a chunk, where it has a checksum. */
	if (loader->trace->ending != LUGE_ENDING_EXIT)
		luge_loader_note_anchor(loader, tail->anchor);
	if (ticks) {
		ticks = tail->anchor.ticks + (uint64_t)luge_ticks_since(ticks, tail->anchor.ticks);
		loader->last_ticks = LUGE_MAX(loader->last_ticks, ticks);
	}
}

void luge_loader_attach_rings(struct luge_loader *loader)
{
	for (size_t i = 0; i < loader->rings.count; i++) {
		if (loader->rings.items[i].is_read)
			attach(loader, &loader->rings.items[i]);
	}
}
