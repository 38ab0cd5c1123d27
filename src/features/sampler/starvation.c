#include "features/sampler/starvation.h"

#include "os/lock.h"
#include "trace/trace.h"

static struct luge_lock longest_lock; /* only ever tried */

void luge_starvation_note_sample(uint64_t ticks)
{
	struct luge_sampling *sampling = &luge_trace_header()->sampling;

	sampling->sample_ticks += ticks;
	sampling->sample_count++;
}

static uint64_t length_of(const struct luge_sampling_gap *gap)
{
	return gap->to_ticks - gap->from_ticks;
}

void luge_starvation_note_gap(uint64_t from_ticks, uint64_t to_ticks)
{
	struct luge_sampling *sampling = &luge_trace_header()->sampling;
	struct luge_sampling_gap gap = {from_ticks, to_ticks}, *shortest = sampling->longest_gaps;

	__atomic_fetch_add(&sampling->gap_count, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&sampling->gap_ticks, length_of(&gap), __ATOMIC_RELAXED);
	if (!luge_lock_try(&longest_lock))
		return;
	for (size_t i = 1; i < LUGE_SAMPLING_GAPS_KEPT; i++) {
		if (length_of(&sampling->longest_gaps[i]) < length_of(shortest))
			shortest = &sampling->longest_gaps[i];
	}
	if (length_of(&gap) > length_of(shortest))
		*shortest = gap;
	luge_lock_release(&longest_lock);
}

void luge_starvation_after_fork_child(void)
{
	longest_lock = (struct luge_lock){0};
}
