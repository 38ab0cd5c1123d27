#include "writers/count.h"

#include <errno.h>

#include "format/seal.h"
#include "os/memory.h"
#include "record/ids.h"
#include "record/mode.h"

#define SMALLEST_SLAB_BYTES (4 * LUGE_KIB)

_Static_assert(SMALLEST_SLAB_BYTES << (LUGE_SLABS_MAX - 1) >=
		       LUGE_FUNCTION_ID_LIMIT * sizeof(uint64_t),
	       "the last slab must count any function");

static size_t counters_in(const struct luge_mapped *slab)
{
	return (size_t)slab->record.content_bytes / sizeof(uint64_t);
}

static bool unseal(const struct luge_mapped *slab)
{
	return luge_seal_open(slab->pages, luge_mapped_content(slab), counters_in(slab));
}

static void forget_slabs(struct luge_count_writing *counters)
{
	counters->slab_count = counters->sealed_count = 0;
}

/* A shared file can lend a damaged slab, which keeps its seal so that readers see the damage. */
static int add_slab(struct luge_count_writing *counters, uint64_t bytes)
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

static const struct luge_mapped *find_slab(struct luge_count_writing *counters, uint32_t function)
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

const struct luge_mapped *luge_counters_for(struct luge_stream *stream, uint32_t function)
{
	struct luge_count_writing *counters = &stream->counters;

	/* Calls can follow the exit handler. */
	if (counters->slab_count && counters->sealed_count == counters->slab_count) {
		if (unseal(&counters->slabs[counters->slab_count - 1]))
			counters->sealed_count--;
		else
			forget_slabs(counters);
	}
	return find_slab(counters, function);
}

static int open_counters(struct luge_stream *stream, struct luge_failure *refusal)
{
	(void)refusal;
	forget_slabs(&stream->counters);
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
	/* Not unmapped: a fork in a signal handler returns to a trampoline that points here. */
	for (size_t i = 0; i < stream->counters.slab_count; i++)
		luge_memory_replace(stream->counters.slabs[i].pages,
				    luge_mapped_bytes(&stream->counters.slabs[i]));
}

static int leave_in_place(struct luge_stream *stream, struct luge_scratch *scratch)
{
	(void)stream;
	(void)scratch;
	return 0;
}

static int seal_slabs(struct luge_stream *stream, struct luge_scratch *scratch)
{
	struct luge_count_writing *counters = &stream->counters;

	(void)scratch;
	for (; counters->sealed_count < counters->slab_count; counters->sealed_count++) {
		const struct luge_mapped *slab = &counters->slabs[counters->sealed_count];

		luge_seal_close(slab->pages, luge_mapped_content(slab), counters_in(slab));
	}
	return 0;
}

const struct luge_mode_ops luge_count_mode = {
	.open = open_counters,
	.begin = begin,
	.after_fork_child = after_fork_child,
	.flush = seal_slabs,
	.retire = leave_in_place,
	.has_bounded_file = true,
};
