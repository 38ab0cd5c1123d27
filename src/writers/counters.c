#include "writers/counters.h"

#include "modules/ids.h"
#include "platform/memory.h"
#include "writers/writer.h"

#define SMALLEST_SLAB_BYTES (4 * LUGE_KIB)

_Static_assert(SMALLEST_SLAB_BYTES << (LUGE_SLABS_MAX - 1) >=
		       LUGE_FUNCTION_ID_LIMIT * sizeof(uint64_t),
	       "the last slab must count any function");

const struct luge_mapped *luge_counters_for(struct luge_stream *stream, uint32_t function)
{
	struct luge_mapped *slab = &stream->counters.slabs[stream->counters.slab_count];
	uint64_t old_bytes = stream->counters.slab_count ? slab[-1].record.content_bytes : 0;
	/* Room for all that are loaded, so that it seldom has to grow. */
	uint64_t bytes = (uint64_t)LUGE_MAX(luge_ids_end(), function + 1) * sizeof(uint64_t);

	if (function < old_bytes / sizeof(uint64_t))
		return slab - 1;
	bytes = LUGE_MIN(luge_align_up(LUGE_MAX(bytes, 2 * old_bytes), SMALLEST_SLAB_BYTES),
			 LUGE_FUNCTION_ID_LIMIT * sizeof(uint64_t));
	*slab = (struct luge_mapped){0};
	if (luge_trace_add_mapped(LUGE_CHUNK_COUNTERS, (size_t)bytes, slab) < 0)
		return NULL;
	stream->counters.slab_count++;
	return slab;
}

static int open_counters(struct luge_stream *stream)
{
	stream->counters.slab_count = 0;
	return 0;
}

static int begin(struct luge_stream *stream, const struct luge_thread_record *thread)
{
	(void)stream;
	(void)thread;
	return 0;
}

static void disown(struct luge_stream *stream)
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

const struct luge_writer luge_count_writer = {
	.open = open_counters,
	.begin = begin,
	.disown = disown,
	.settle = leave_in_place,
	.retire = leave_in_place,
};
