#include "calls/tally.h"

#include <errno.h>

static uint32_t path_of(uint64_t entry)
{
	return (uint32_t)(entry >> 32);
}

static uint64_t ticks_of(uint64_t entry)
{
	return entry >> LUGE_TALLY_FIELD_BITS & LUGE_TALLY_FIELD_MAX;
}

static uint64_t count_of(uint64_t entry)
{
	return entry & LUGE_TALLY_FIELD_MAX;
}

void luge_tally_begin(struct luge_tally *tally, struct luge_profile *profile)
{
	tally->profile = profile;
	tally->is_out_of_memory = false;
	tally->evicted_count = 0;
	memset(tally->cache, 0, sizeof(tally->cache));
}

/*
 * Finding a bucket takes a chain of loads, and a processor that may not speculate past a store
 * would run those chains one by one. So all buckets are found before any is updated. An entry that
 * needs a new bucket is added last, since adding one can move the others.
 */
void luge_tally_add_evicted(struct luge_tally *tally, size_t count)
{
	struct luge_profile *profile = tally->profile;
	/* A local copy, so the compiler knows that stores to cells and paths cannot change it. */
	struct luge_histograms histograms = profile->histograms;
	uint64_t *entries = tally->evicted;
	uint32_t cells[LUGE_TALLY_EVICTED_MAX];
	size_t waiting_count = 0;

	for (size_t i = 0; i < count; i++)
		cells[i] = luge_histograms_probe(
			&histograms,
			luge_histograms_key(profile->paths[path_of(entries[i])].function,
					    luge_histogram_bucket(ticks_of(entries[i]))));
	for (size_t i = 0; i < count; i++) {
		uint64_t entry = entries[i];

		if (luge_histograms_increment(&histograms, cells[i], count_of(entry)))
			luge_path_add_calls(luge_profile_change_path(profile, path_of(entry)),
					    ticks_of(entry), count_of(entry));
		else
			entries[waiting_count++] = entry;
	}
	for (size_t i = 0; i < waiting_count; i++)
		tally->is_out_of_memory |=
			luge_profile_add_calls(profile, path_of(entries[i]), ticks_of(entries[i]),
					       count_of(entries[i])) < 0;
}

int luge_tally_finish(struct luge_tally *tally)
{
	size_t evicted_count = tally->evicted_count;

	for (size_t i = 0; i < LUGE_COUNT_OF(tally->cache); i++) {
		tally->evicted[evicted_count] = tally->cache[i];
		evicted_count += tally->cache[i] != 0;
		if (evicted_count == LUGE_TALLY_EVICTED_MAX) {
			luge_tally_add_evicted(tally, evicted_count);
			evicted_count = 0;
		}
	}
	luge_tally_add_evicted(tally, evicted_count);
	return tally->is_out_of_memory ? -ENOMEM : 0;
}
