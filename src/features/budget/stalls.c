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

void luge_stalls_see(uint64_t ticks, uint32_t word, uint64_t excused_ns)
{
	_Atomic uint64_t *longest = &longest_ticks[luge_hash(word, PLACE_BITS)];
	uint64_t before;

	ticks -= LUGE_MIN(ticks, excused_ns * ticks_per_us / 1000);
	if (ticks < stall_ticks)
		return;
	before = atomic_load_explicit(longest, memory_order_relaxed);
	if (ticks > before)
		atomic_store_explicit(longest, ticks, memory_order_relaxed);
	if (ticks / FAR_LONGER > before)
		atomic_store_explicit(&has_stalled, true, memory_order_relaxed);
}

/* On a busy machine every place is preempted in turn, and that is no function's doing. */
void luge_stalls_see_gap(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait)
{
	luge_stalls_see(gap_ticks, word, wait->runnable_ns);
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
