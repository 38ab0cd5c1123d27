#include "record/gaps.h"

#include "format/strings.h"
#include "record/feature.h"

enum {
	/* The most slots with no time that precede one event. */
	UNTIMED_SLOTS_MAX = LUGE_CALLERS_MAX + LUGE_ARGUMENTS_MAX * (1 + LUGE_STRING_MAX_SLOTS) + 2,
};

void luge_gaps_set_least(uint64_t ticks)
{
	luge_longest_plain_step = ticks << 8;
}

/* If a signal handler records meanwhile, the result can be a false gap, which has no wait. */
uint64_t luge_gap_before(uint64_t position, uint64_t ticks)
{
	/* A handler can only move the ring to a larger place, so the mask is read first. */
	size_t mask = luge_cursor.ring_mask;
	const char *slots = luge_cursor.slots;

	for (unsigned i = 1; i <= UNTIMED_SLOTS_MAX; i++) {
		const struct luge_slot *slot =
			(const void *)(slots + ((position - (uint64_t)i * LUGE_SLOT_BYTES) & mask));

		if (luge_slot_is_empty(slot))
			break;
		if (luge_slot_kind(slot) < LUGE_SLOT_FIRST_UNTIMED)
			return luge_gap_since(luge_slot_ticks(slot), ticks);
	}
	return 0;
}

bool luge_gap_explain(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait)
{
	wait->runnable_ns = wait->blocked_ns = 0;
	LUGE_EACH_FEATURE (feature, explain_gap)
		feature->explain_gap(gap_ticks, word, wait);
	return luge_wait_ns(*wait);
}
