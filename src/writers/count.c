/*
 * Count mode: a thread adds to a slab of counters of its own, which is part of the trace. The next
 * thread goes on adding to it, and only readers sum the slabs. At the exit, those of the threads
 * that count no more are sealed with a checksum.
 */
#include <errno.h>

#include "format/seal.h"
#include "os/memory.h"
#include "queue/cursor.h"
#include "record/ids.h"
#include "record/section.h"
#include "record/stream.h"
#include "writers/modes.h"

#define SMALLEST_SLAB_BYTES (4 * LUGE_KIB)
/* Each is at least twice the size of the last, from a page up to a counter for every id. */
#define SLABS_MAX 16

/* A stream's mode_state. */
struct counters {
	/* The last is in use; a signal handler may have left a call in another. */
	struct luge_mapped slabs[SLABS_MAX];
	size_t slab_count;
	size_t sealed_count; /* the first so many have no user in this stream */
};

_Static_assert(SMALLEST_SLAB_BYTES << (SLABS_MAX - 1) >= LUGE_FUNCTION_ID_LIMIT * sizeof(uint64_t),
	       "the last slab must count any function");

static size_t counters_in(const struct luge_mapped *slab)
{
	return (size_t)slab->record.content_bytes / sizeof(uint64_t);
}

static bool unseal(const struct luge_mapped *slab)
{
	return luge_seal_open(slab->pages, luge_mapped_content(slab), counters_in(slab));
}

static void forget_slabs(struct counters *counters)
{
	counters->slab_count = counters->sealed_count = 0;
}

/* A shared file can lend a damaged slab, which keeps its seal so that readers see the damage. */
static int add_slab(struct counters *counters, uint64_t bytes)
{
	struct luge_mapped *slab = &counters->slabs[counters->slab_count];

	for (*slab = (struct luge_mapped){0};; luge_trace_unmap(slab)) {
		if (luge_trace_add_mapped(LUGE_CHUNK_COUNTERS, (size_t)bytes, slab) < 0)
			return -ECANCELED;
		if (unseal(slab))
			break;
	}
	counters->slab_count++;
	return 0;
}

static const struct luge_mapped *find_slab(struct counters *counters, uint32_t function)
{
	const struct luge_mapped *slab = &counters->slabs[counters->slab_count];
	uint64_t old_bytes = counters->slab_count ? slab[-1].record.content_bytes : 0;
	/* Room for all that are loaded, so that it seldom has to grow. */
	uint64_t bytes = (uint64_t)LUGE_MAX(luge_ids_end(), function + 1) * sizeof(uint64_t);

	if (function < old_bytes / sizeof(uint64_t))
		return slab - 1;
	bytes = LUGE_MIN(luge_align_up(LUGE_MAX(bytes, 2 * old_bytes), SMALLEST_SLAB_BYTES),
			 LUGE_FUNCTION_ID_LIMIT * sizeof(uint64_t));
	return add_slab(counters, bytes) < 0 ? NULL : slab;
}

/* The stream's slab, made large enough to count the function; NULL once recording has stopped. */
static const struct luge_mapped *slab_for(struct luge_stream *stream, uint32_t function)
{
	struct counters *counters = stream->mode_state;

	/* Calls can follow the exit handler. */
	if (counters->slab_count && counters->sealed_count == counters->slab_count) {
		if (unseal(&counters->slabs[counters->slab_count - 1]))
			counters->sealed_count--;
		else
			forget_slabs(counters);
	}
	return find_slab(counters, function);
}

/* queue/cursor.h says how the trampolines read these. */
static void make_room(struct luge_stream *stream, uint32_t function)
{
	const struct luge_mapped *slab = slab_for(stream, function);

	if (!slab)
		return;
	luge_cursor.slots = luge_mapped_content(slab);
	*luge_agent_saved_position() =
		atomic_load_explicit(&luge_hot_state.count_key, memory_order_relaxed) +
		counters_in(slab);
}

static void open_hot_state(uint32_t fork_count)
{
	luge_hot_state_open(0, luge_hot_state_count_key(fork_count));
}

static int open_counters(struct luge_stream *stream, struct luge_failure *refusal)
{
	(void)refusal;
	forget_slabs(stream->mode_state);
	return 0;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	(void)stream;
	(void)thread;
	return 0;
}

static void after_fork_child(struct luge_stream *stream)
{
	const struct counters *counters = stream->mode_state;

	/* Not unmapped: a fork in a signal handler returns to a trampoline that points here. */
	for (size_t i = 0; i < counters->slab_count; i++)
		luge_memory_replace(counters->slabs[i].pages,
				    luge_mapped_bytes(&counters->slabs[i]));
}

static int leave_in_place(struct luge_stream *stream)
{
	(void)stream;
	return 0;
}

static int seal_slabs(struct luge_stream *stream)
{
	struct counters *counters = stream->mode_state;

	for (; counters->sealed_count < counters->slab_count; counters->sealed_count++) {
		const struct luge_mapped *slab = &counters->slabs[counters->sealed_count];

		luge_seal_close(slab->pages, luge_mapped_content(slab), counters_in(slab));
	}
	return 0;
}

static void finish(struct luge_stream *stream)
{
	/* The next call takes the slow path, which opens the slab again. */
	*luge_agent_saved_position() = 0;
	seal_slabs(stream);
}

const struct luge_mode_ops luge_count_mode = {
	.sled_kinds = LUGE_ENTRY_SLEDS,
	.call_trampoline = LUGE_TRAMPOLINE_COUNTED_CALL,
	.state_bytes = sizeof(struct counters),
	.has_bounded_file = true,
	.open_hot_state = open_hot_state,
	.open = open_counters,
	.begin = begin,
	.flush = seal_slabs,
	.retire = leave_in_place,
	.make_room = make_room,
	.finish = finish,
	.after_fork_child = after_fork_child,
};
