/*
 * Why a copy is sound. The agent keeps three rules:
 *
 *   1. It stamps slots as empty before it moves the limit past them.
 *   2. It stores a slot's value before its tag.
 *   3. It moves the head past a slot before it reuses it, for this thread or for the next owner,
 *      and the head never moves back.
 *   4. It moves the ring to another extent before it gives the old one back.
 *
 * So a slot below a limit that was read earlier, whose tag is not empty, is whole and of this lap
 * or a later one (1, 2); and it is of this lap if the head has not passed it afterwards (3),
 * and the ring has not moved (4).
 *
 * The head is checked after every few slots, oldest first. What has passed a check stays sound
 * when the thread overwrites it, so a reader that keeps ahead of the thread gets the whole ring.
 */
#include "lib/live/live_ring.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lib/util/alloc.h"
#include "os/memory.h"

enum {
	SLOTS_PER_CHECK = 16,
	/*
	 * This many attempts must copy at least half of the ring. Later ones accept whatever
	 * survives.
	 */
	STRICT_ATTEMPTS = 8,
	ATTEMPTS_MAX = 1000,
};

struct shared_slot {
	_Atomic uint64_t value;
	_Atomic uint64_t tag;
};

struct mapped_ring {
	const struct luge_ring_state *state;
	const struct shared_slot *slots;
	uint64_t bytes;
	uint64_t extent; /* the state's, for these slots */
};

struct mapping {
	void *pages;
	size_t bytes;
};

/* The fence keeps every earlier load before this one. */
static uint64_t head_by_now(const struct mapped_ring *ring)
{
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&ring->state->head, memory_order_acquire);
}

/* Call it after head_by_now(), for its fence. */
static bool has_moved(const struct mapped_ring *ring)
{
	return atomic_load_explicit(&ring->state->extent, memory_order_acquire) != ring->extent;
}

/* Returns false if the state changed meanwhile. */
static bool read_state(const struct mapped_ring *ring, struct luge_ring_state *state)
{
	const struct luge_ring_state *shared = ring->state;
	uint64_t head = head_by_now(ring);
	/* A new owner stores the limit last, so this acquires the fields that describe it. */
	uint64_t limit = atomic_load_explicit(&shared->limit, memory_order_acquire);
	uint64_t anchor = atomic_load_explicit(&shared->current_anchor, memory_order_acquire);

	*state = (struct luge_ring_state){.head = head,
					  .limit = limit,
					  .first = shared->first,
					  .events_before = shared->events_before,
					  .thread = shared->thread,
					  .anchors = {shared->anchors[anchor % 2]},
					  .extent = ring->extent};
	return head_by_now(ring) == head && !has_moved(ring) &&
	       atomic_load_explicit(&shared->current_anchor, memory_order_relaxed) == anchor;
}

/* Stops at an empty slot, and returns how many it copied. They are yet to be checked. */
static size_t copy_filled(const struct mapped_ring *ring, uint64_t position, size_t count,
			  struct luge_slot *copy)
{
	for (size_t i = 0; i < count; i++, position += LUGE_SLOT_BYTES) {
		const struct shared_slot *slot =
			&ring->slots[(position & (ring->bytes - 1)) / LUGE_SLOT_BYTES];

		copy[i].tag = atomic_load_explicit(&slot->tag, memory_order_acquire);
		if (luge_slot_is_empty(&copy[i]))
			return i;
		copy[i].value = atomic_load_explicit(&slot->value, memory_order_relaxed);
	}
	return count;
}

/*
 * Narrows the state to the slots that it copies. When the thread overtakes it, it starts again at
 * the new head, where a checkpoint is. Returns false if that is past the limit it began with.
 */
static bool copy_slots(const struct mapped_ring *ring, struct luge_ring_state *state,
		       struct luge_slot *copy)
{
	const uint64_t limit = state->limit;
	uint64_t head = state->head;
	uint64_t position = head;

	while (position < limit) {
		size_t wanted =
			(size_t)LUGE_MIN((limit - position) / LUGE_SLOT_BYTES, SLOTS_PER_CHECK);
		size_t count = copy_filled(ring, position, wanted,
					   copy + (position - head) / LUGE_SLOT_BYTES);

		if (head_by_now(ring) > position || has_moved(ring)) {
			if (!read_state(ring, state) || state->head <= position ||
			    state->head >= limit || state->head % LUGE_SLOT_BYTES)
				return false;
			position = head = state->head;
			continue;
		}
		position += count * LUGE_SLOT_BYTES;
		if (count < wanted)
			break;
	}
	state->limit = position;
	return true;
}

/* Returns as luge_live_ring_copy() does, or -ESTALE if the ring has moved. */
static int copy_with_retries(const struct mapped_ring *ring, struct luge_ring_state *state,
			     struct luge_slot *copy)
{
	for (unsigned attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
		uint64_t first_head;

		/* A new time slice makes it unlikely that the next attempt is preempted. */
		if (attempt >= STRICT_ATTEMPTS)
			sched_yield();
		if (has_moved(ring))
			return -ESTALE;
		if (!read_state(ring, state))
			continue;
		if (!state->thread.serial || state->head > state->limit)
			return -ENOENT;
		if (state->limit - state->head > ring->bytes ||
		    (state->head | state->limit) % LUGE_SLOT_BYTES)
			return -EBADMSG;
		first_head = state->head;
		if (copy_slots(ring, state, copy) &&
		    (attempt >= STRICT_ATTEMPTS ||
		     state->limit - state->head >= state->head - first_head))
			return 0;
	}
	return -EAGAIN;
}

/* Sets *state to the start of the place. */
static int map_place(int fd, struct luge_mapped_record place, struct mapping *mapping,
		     const char **state)
{
	uint64_t start = luge_align_down(place.state_offset, luge_page_bytes());
	uint64_t bytes = LUGE_STATE_BYTES + place.content_bytes;
	struct stat status;
	int error;

	/* The agent is still making room for it. Touching a page past the end would be fatal. */
	if (fstat(fd, &status) < 0 || (uint64_t)status.st_size < bytes ||
	    (uint64_t)status.st_size - bytes < place.state_offset)
		return -ENOENT;
	if (place.state_offset % _Alignof(struct luge_ring_state))
		return -EBADMSG;
	mapping->bytes = (size_t)(place.state_offset - start + bytes);
	error = luge_memory_view(fd, start, mapping->bytes, false, &mapping->pages);
	if (!error)
		*state = (const char *)mapping->pages + (place.state_offset - start);
	return error;
}

static int copy_from_present_place(int fd, const struct luge_mapped_record *record,
				   const struct luge_ring_state *shared,
				   struct luge_ring_state *state, struct luge_slot **slots)
{
	uint64_t extent = atomic_load_explicit(&shared->extent, memory_order_acquire);
	struct luge_mapped_record place = luge_ring_place(*record, extent);
	struct mapping mapping;
	const char *start;
	int error = luge_is_ring_size(place.content_bytes) ? map_place(fd, place, &mapping, &start)
							   : -EBADMSG;

	/* The agent allocates an extent before a ring refers to it. */
	if (error)
		return error == -ENOENT ? -EBADMSG : error;
	*slots = malloc((size_t)place.content_bytes);
	error = -ENOMEM;
	if (*slots)
		error = copy_with_retries(
			&(struct mapped_ring){.state = shared,
					      .slots = (const void *)(start + LUGE_STATE_BYTES),
					      .bytes = place.content_bytes,
					      .extent = extent},
			state, *slots);
	luge_memory_unmap(mapping.pages, mapping.bytes);
	if (error) {
		free(*slots);
		*slots = NULL;
	}
	return error;
}

int luge_live_ring_copy(int fd, const struct luge_mapped_record *ring,
			struct luge_ring_state *state, struct luge_slot **slots)
{
	struct mapping mapping;
	const char *shared;
	int error = map_place(fd, *ring, &mapping, &shared);

	if (error)
		return error;
	error = -ESTALE;
	for (unsigned attempt = 0; attempt < ATTEMPTS_MAX && error == -ESTALE; attempt++)
		error = copy_from_present_place(fd, ring, (const void *)shared, state, slots);
	luge_memory_unmap(mapping.pages, mapping.bytes);
	return error == -ESTALE ? -EAGAIN : error;
}
