#include "trampolines/cost.h"

#include "clock/clock.h"
#include "format/layout.h"
#include "os/signals.h"
#include "patch/island.h"
#include "queue/sample.h"
#include "record/config.h"
#include "trampolines/trampolines.h"

enum {
	/* The median round counts: the first is cold, and any may be interrupted. */
	ROUNDS = 5,
	RING_SLOTS = LUGE_RING_MIN_BYTES / LUGE_SLOT_BYTES,
	CALLS = 64,
};

/* If recording stops meanwhile, the events find the thread inside the agent, and do nothing. */
static uint64_t time_events(void)
{
	void (*trampoline)(void) = luge_island_home()->trampolines[LUGE_TRAMPOLINE_CALL];
	_Alignas(LUGE_SLOT_BYTES) struct luge_slot ring[RING_SLOTS];
	struct luge_cursor own = luge_cursor;
	uint64_t start, ticks;

	for (size_t i = 0; i <= (size_t)2 * CALLS; i++)
		ring[i] = (struct luge_slot){.tag = i * LUGE_SLOT_BYTES};
	luge_cursor = (struct luge_cursor){
		.position = LUGE_SLOT_BYTES,
		.slots = (char *)ring,
		.ring_mask = sizeof(ring) - 1,
		.sampled_bytes = luge_config.needs.samples ? SIZE_MAX : 0,
		.watched_sp = UINTPTR_MAX,
	};
	start = luge_clock_ticks();
	ring[0] = luge_slot_make(0, (uintptr_t)ring,
				 luge_config.needs.samples ? luge_sample_ticks(luge_sample_load())
							   : start);
	for (int i = 0; i < CALLS; i++)
		luge_trampoline_rehearse(trampoline);
	ticks = luge_clock_ticks() - start;
	luge_cursor = own;
	return ticks;
}

/* Blocking signals comes before a pause's first time, and allowing them after its last. */
static uint64_t time_signal_masks(void)
{
	uint64_t start = luge_clock_ticks();

	luge_signals_restore(luge_signals_block());
	return luge_clock_ticks() - start;
}

static double median_ticks(uint64_t (*time_round)(void))
{
	uint64_t sorted[ROUNDS];

	for (size_t count = 0; count < ROUNDS; count++) {
		uint64_t ticks = time_round();
		size_t i = count;

		for (; i && sorted[i - 1] > ticks; i--)
			sorted[i] = sorted[i - 1];
		sorted[i] = ticks;
	}
	/* A coarse clock may not have moved, and callers divide by the result. */
	return (double)LUGE_MAX(sorted[ROUNDS / 2], 1);
}

double luge_cost_of_event(void)
{
	return median_ticks(time_events) / (2 * CALLS);
}

double luge_cost_around_pause(void)
{
	return median_ticks(time_signal_masks);
}

double luge_cost_of_first_event(void)
{
	double ticks;

	atomic_store_explicit(&luge_hot_state.ring_mask, UINT64_MAX, memory_order_relaxed);
	luge_sample_set_state(luge_sample_load(), LUGE_SAMPLE_SEEN);
	ticks = luge_cost_of_event();
	luge_sample_set_state(luge_sample_load(), LUGE_SAMPLE_OFF);
	atomic_store_explicit(&luge_hot_state.ring_mask, 0, memory_order_relaxed);
	return ticks;
}
