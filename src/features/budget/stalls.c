#include "features/budget/stalls.h"

#include <stdatomic.h>

#include "base/macros.h"

enum {
	PLACE_BITS = 8,
	FAR_LONGER = 4,
};

/* Races between threads can lose or repeat a stall, which costs a probe at most. */
static _Atomic uint64_t longest_ticks[1 << PLACE_BITS];
static atomic_bool has_stalled;
static uint64_t stall_ticks, ticks_per_us;

void luge_stalls_init(uint64_t least_ticks, uint64_t microsecond)
{
	ticks_per_us = microsecond;
	stall_ticks = least_ticks;
}

void luge_stalls_see_gap(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait)
{
	_Atomic uint64_t *longest = &longest_ticks[luge_hash(word, PLACE_BITS)];
	uint64_t before;

	/* On a busy machine every place is preempted in turn, and that is no function's doing. */
	gap_ticks -= LUGE_MIN(gap_ticks, wait->runnable_ns * ticks_per_us / 1000);
	if (gap_ticks < stall_ticks)
		return;
	before = atomic_load_explicit(longest, memory_order_relaxed);
	if (gap_ticks > before)
		atomic_store_explicit(longest, gap_ticks, memory_order_relaxed);
	if (gap_ticks / FAR_LONGER > before)
		atomic_store_explicit(&has_stalled, true, memory_order_relaxed);
}

bool luge_stalls_take(void)
{
	return atomic_exchange_explicit(&has_stalled, false, memory_order_relaxed);
}

void luge_stalls_fade(void)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(longest_ticks); i++)
		atomic_store_explicit(
			&longest_ticks[i],
			atomic_load_explicit(&longest_ticks[i], memory_order_relaxed) / 2,
			memory_order_relaxed);
}
