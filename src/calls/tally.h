/*
 * A tally counts whole calls by path and duration before they go to a profile. Short calls repeat
 * both, and under the sampled clock nearly all take no time, so many calls become one addition.
 */
#pragma once

#include "calls/profile.h"

enum {
	LUGE_TALLY_CACHE_BITS = 10,
	LUGE_TALLY_EVICTED_MAX = 256,
	/* An entry has a path in its upper half, then ticks, then a count. It is 0 when free. */
	LUGE_TALLY_FIELD_BITS = 16,
	LUGE_TALLY_FIELD_MAX = (1 << LUGE_TALLY_FIELD_BITS) - 1,
};

struct luge_tally {
	struct luge_profile *profile;
	bool is_out_of_memory;
	size_t evicted_count;
	uint64_t cache[1 << LUGE_TALLY_CACHE_BITS]; /* direct-mapped */
	uint64_t evicted[LUGE_TALLY_EVICTED_MAX];
};

void luge_tally_begin(struct luge_tally *tally, struct luge_profile *profile);

/* Adds all that is left to the profile. Returns 0, or -ENOMEM if any addition has failed. */
int luge_tally_finish(struct luge_tally *tally);

/* Adds the evicted entries to the profile. */
void luge_tally_add_evicted(struct luge_tally *tally, size_t count);

/* Counts a call. It takes and returns `evicted_count`, which the caller stores after its loop. */
static LUGE_ALWAYS_INLINE size_t luge_tally_count(struct luge_tally *tally, size_t evicted_count,
						  uint32_t path, uint64_t ticks)
{
	uint64_t key = (uint64_t)path << 32 | ticks << LUGE_TALLY_FIELD_BITS;
	uint64_t *entry = &tally->cache[luge_hash(key, LUGE_TALLY_CACHE_BITS)], old = *entry;
	bool is_miss = (old ^ key) >= LUGE_TALLY_FIELD_MAX; /* as a full count is, too */

	if (LUGE_UNLIKELY(ticks > LUGE_TALLY_FIELD_MAX)) {
		tally->is_out_of_memory |=
			luge_profile_add_calls(tally->profile, path, ticks, 1) < 0;
		return evicted_count;
	}
	/* A miss cannot be predicted, so nothing branches on it. */
	*entry = (is_miss ? key : old) + 1;
	tally->evicted[evicted_count] = old;
	evicted_count += is_miss & (old != 0);
	if (LUGE_LIKELY(evicted_count < LUGE_TALLY_EVICTED_MAX))
		return evicted_count;
	luge_tally_add_evicted(tally, evicted_count);
	return 0;
}
