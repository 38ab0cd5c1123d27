#include "lib/live/rings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/live/live_ring.h"
#include "lib/trace/runs.h"
#include "lib/util/files.h"
#include "lib/util/sorted.h"

static bool read_state(int fd, const struct luge_mapped_record *ring, struct luge_ring_state *state)
{
	return luge_read_at(fd, ring->state_offset, state, sizeof(*state)) == sizeof(*state);
}

/* From the head to the limit, empty slots included. */
static struct luge_tracefile_tail whole_tail(const struct luge_loaded_ring *ring)
{
	const struct luge_ring_state *state = &ring->state;

	return (struct luge_tracefile_tail){
		.ring = luge_ring_place(ring->record, state->extent),
		.position = state->head,
		.sequence = (state->head - state->first) / LUGE_SLOT_BYTES,
		.count = (state->limit - state->head) / LUGE_SLOT_BYTES,
		.anchor = state->anchors[state->current_anchor % 2],
		.copy = ring->copy,
	};
}

/*
 * Shortens the tail to its filled slots, and returns how many of them are events. `last` gets the
 * latest that has a time.
 */
static uint64_t measure(struct luge_loader *loader, struct luge_tracefile_tail *tail,
			struct luge_slot *last)
{
	struct luge_slot *slots = malloc(LUGE_BUFFER_MAX_SLOTS * sizeof(*slots));
	uint64_t events = 0;
	uint64_t filled = 0;
	size_t count, i;

	if (!luge_tracefile_got_memory(loader->trace, slots)) {
		tail->count = 0;
		return 0;
	}
	do {
		count = luge_tail_read(loader->chunks.fd, tail, filled, slots);
		for (i = 0; i < count && !luge_slot_is_empty(&slots[i]); i++) {
			events += luge_slot_is_event(luge_slot_kind(&slots[i]));
			if (luge_slot_kind(&slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
				*last = slots[i];
		}
		filled += i;
	} while (count && i == count);
	tail->count = filled;
	free(slots);
	return events;
}

static bool is_credible(const struct luge_loaded_ring *ring)
{
	const struct luge_ring_state *state = &ring->state;
	struct luge_mapped_record place = luge_ring_place(ring->record, state->extent);

	return luge_is_ring_size(place.content_bytes) &&
	       state->limit - state->head <= place.content_bytes && state->head >= state->first &&
	       (state->head | state->limit | state->first) % LUGE_SLOT_BYTES == 0 &&
	       state->events_before <=
		       (state->head - state->first) / LUGE_SLOT_BYTES + LUGE_BUFFER_MAX_SLOTS;
}

static void warn_of_failed_copy(struct luge_tracefile *trace, uint32_t tid, int error)
{
	struct luge_problem warning;
	char *copy;

	if (error == -EAGAIN)
		luge_problem_set(
			&warning,
			"thread %u is left out: it overwrote its ring faster than luge could copy it; try again, or raise LUGE_BUFFER",
			tid);
	else
		luge_problem_set(
			&warning,
			"a thread's latest calls are left out: its ring cannot be read (%s); read the file once the process has ended",
			luge_error_text(error));
	luge_tracefile_warn(trace, "%s", warning.text);
	copy = strdup(warning.text);
	if (!luge_tracefile_got_memory(trace, copy && !LUGE_APPEND(&trace->copy_failures, copy)))
		free(copy);
}

static void read_live(struct luge_loader *loader, struct luge_loaded_ring *ring)
{
	int error =
		luge_live_ring_copy(loader->chunks.fd, &ring->record, &ring->state, &ring->copy);
	/*
	 * Outside ring mode an overtaken copy loses nothing: the overwritten slots are in the
	 * chunks that are read next.
	 */
	bool is_drained = error == -EAGAIN && loader->trace->process.mode != LUGE_MODE_RING;

	if (!error && !is_credible(ring))
		error = -EBADMSG;
	ring->is_read = !error;
	if (error && error != -ENOENT && !is_drained)
		warn_of_failed_copy(loader->trace, ring->state.thread.tid, error);
}

static bool has_its_extent(const struct luge_loader *loader, const struct luge_loaded_ring *ring)
{
	struct luge_mapped_record place = luge_ring_place(ring->record, ring->state.extent);
	size_t count = LUGE_COUNT_UP_TO(&loader->extents, state_offset, place.state_offset);

	return !ring->state.extent ||
	       (count && !memcmp(&loader->extents.items[count - 1], &place, sizeof(place)));
}

static void read_at_rest(struct luge_loader *loader, struct luge_loaded_ring *ring)
{
	const struct luge_ring_state *state = &ring->state;
	uint64_t offset = ring->record.state_offset;

	/* Skip a ring that has no owner yet, or is passing from one thread to another. */
	if (!read_state(loader->chunks.fd, &ring->record, &ring->state) || !state->thread.serial ||
	    state->head > state->limit)
		return;
	ring->is_read = is_credible(ring) && has_its_extent(loader, ring);
	if (!ring->is_read)
		luge_warn_of_damage(loader->trace, offset, offset + sizeof(*state));
}

void luge_loader_read_rings(struct luge_loader *loader)
{
	for (size_t i = 0; i < loader->rings.count; i++) {
		if (loader->trace->is_live)
			read_live(loader, &loader->rings.items[i]);
		else
			read_at_rest(loader, &loader->rings.items[i]);
	}
}

/* A process can die between writing a chunk and freeing its slots. */
static void drop_drained(struct luge_tracefile_tail *tail, uint64_t next_sequence)
{
	uint64_t drained = LUGE_MIN(next_sequence - tail->sequence, tail->count);

	tail->count -= drained;
	tail->position += drained * LUGE_SLOT_BYTES;
	tail->sequence = next_sequence;
	if (tail->copy)
		memmove(tail->copy, tail->copy + drained,
			(size_t)tail->count * sizeof(*tail->copy));
}

/*
 * Whether a chunk has an anchor later than the rings' slots. In trace mode a process writes one at
 * exit. A ring of format 1 has none, but counts as having one so that its times read as they did in
 * that release.
 */
static bool has_later_anchor(const struct luge_tracefile *trace)
{
	return trace->ending == LUGE_ENDING_EXIT &&
	       (trace->process.mode == LUGE_MODE_TRACE ||
		(trace->process.mode == LUGE_MODE_RING && trace->major == 1));
}

static void note_times(struct luge_loader *loader, struct luge_tracefile_tail *tail,
		       struct luge_slot last)
{
	const struct luge_tracefile *trace = loader->trace;

	if (!has_later_anchor(trace))
		luge_loader_add_anchor(loader, tail->anchor);
	if (!tail->anchor.ns && loader->anchors.count)
		tail->anchor = loader->anchors.items[loader->anchors.count - 1];
	if (!luge_slot_is_empty(&last))
		LUGE_TRACEFILE_APPEND(loader->trace, &loader->last_slots,
				      (struct luge_last_slot){last, tail->anchor});
}

static void keep_for_replay(struct luge_loader *loader, struct luge_loaded_ring *ring)
{
	struct luge_slot last = {0};

	ring->tail = whole_tail(ring);
	ring->tail_events = measure(loader, &ring->tail, &last);
	note_times(loader, &ring->tail, last);
}

static void attach(struct luge_loader *loader, struct luge_loaded_ring *ring)
{
	struct luge_tracefile_thread *thread = luge_loader_thread(loader, &ring->state.thread);
	struct luge_tracefile_tail *tail;
	struct luge_slot last = {0};

	if (!thread || thread->tail.ring.content_bytes)
		return;
	tail = &thread->tail;
	*tail = whole_tail(ring);
	ring->copy = NULL;
	if (tail->sequence <= thread->next_sequence)
		drop_drained(tail, thread->next_sequence);
	else
		luge_loader_skip_to(loader, thread, tail->sequence, ring->state.events_before);
	tail->events_before = luge_events_so_far(thread);
	thread->event_count += measure(loader, tail, &last);
	note_times(loader, tail, last);
}

void luge_loader_attach_rings(struct luge_loader *loader)
{
	for (size_t i = 0; i < loader->rings.count; i++) {
		struct luge_loaded_ring *ring = &loader->rings.items[i];

		if (ring->is_read && luge_tracefile_level(loader->trace) == LUGE_DATA_CALLS)
			attach(loader, ring);
		else if (ring->is_read)
			keep_for_replay(loader, ring);
	}
}
