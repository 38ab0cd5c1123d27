#include "trampolines/cost.h"

#include "clock/clock.h"
#include "format/slot.h"
#include "patch/island.h"
#include "queue/sample.h"
#include "record/config.h"
#include "trampolines/trampolines.h"

enum {
	/* The quickest round counts: the first is cold, and any may be interrupted. */
	ROUNDS = 6,
	RING_SLOTS = 256,
	CALLS = 64,
};

static uint64_t time_round(void (*trampoline)(void))
{
	_Alignas(LUGE_SLOT_BYTES) struct luge_slot ring[RING_SLOTS];
	uint64_t start, ticks;

	for (size_t i = 0; i < RING_SLOTS; i++)
		ring[i] = (struct luge_slot){.tag = i * LUGE_SLOT_BYTES};
	atomic_store_explicit(&luge_hot_state.ring_mask, sizeof(ring) - 1, memory_order_relaxed);
	luge_cursor.slots = (char *)ring;
	luge_cursor.ring_mask = sizeof(ring) - 1;
	luge_cursor.position = LUGE_SLOT_BYTES;
	luge_cursor.sampled_bytes = luge_config.needs.samples ? SIZE_MAX : 0;
	luge_sample_set_state(luge_sample_load(), LUGE_SAMPLE_SEEN);

	start = luge_clock_ticks();
	for (int i = 0; i < CALLS; i++)
		luge_trampoline_rehearse(trampoline);
	ticks = luge_clock_ticks() - start;

	luge_sample_set_state(luge_sample_load(), LUGE_SAMPLE_OFF);
	luge_cursor.sampled_bytes = 0;
	luge_cursor.position = 0;
	luge_cursor.slots = NULL;
	atomic_store_explicit(&luge_hot_state.ring_mask, 0, memory_order_relaxed);
	return ticks;
}

double luge_cost_measure(void)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < ROUNDS; i++) {
		uint64_t ticks = time_round(luge_island_home()->trampolines[LUGE_TRAMPOLINE_CALL]);

		least = LUGE_MIN(least, ticks);
	}
	/* A coarse clock may not have moved, and callers divide by the result. */
	return (double)LUGE_MAX(least, 1) / (2 * CALLS);
}
