#include "features/triggers/allowance.h"
#include "record/config.h"

enum {
	/* Within the interval, a call must be this many times slower than the last to fire. */
	OVERRIDING_FACTOR = 2,
};

struct luge_allowance luge_allowance;

/* Each failure is a warning, so failures are limited even where snapshots are not. */
static bool has_room_for(uint64_t duration_ns)
{
	const struct luge_settings *settings = &luge_config.settings;

	if (settings->snapshot_keep == LUGE_KEEP_FIRST)
		return luge_allowance.fired_count < settings->snapshot_limit;
	return luge_allowance.failed_count < settings->snapshot_limit &&
	       (settings->snapshot_keep == LUGE_KEEP_LATEST ||
		duration_ns > luge_allowance.least_kept_ns);
}

bool luge_allowance_admits(uint64_t now_ns, uint64_t duration_ns)
{
	return has_room_for(duration_ns) &&
	       (!luge_allowance.fired_count ||
		now_ns - luge_allowance.fired_ns >= luge_config.settings.snapshot_interval_ns ||
		duration_ns / OVERRIDING_FACTOR >= luge_allowance.fired_duration_ns);
}

void luge_allowance_note_missed(uint32_t function, uint64_t duration_ns)
{
	_Atomic uint64_t *worst = &luge_allowance.header->missed.worst;
	uint64_t word = luge_missed_word(function, duration_ns), seen = *worst;

	while (word > seen && !atomic_compare_exchange_weak(worst, &seen, word))
		;
}

/* The worst comes first, so a reader that sees a count also sees a duration. */
void luge_allowance_hold_back(uint32_t function, uint64_t duration_ns)
{
	_Atomic uint32_t *count = &luge_allowance.header->snapshots_held_back;
	uint32_t seen = *count;

	luge_allowance_note_missed(function, duration_ns);
	while (seen < UINT32_MAX && !atomic_compare_exchange_weak(count, &seen, seen + 1))
		;
}
