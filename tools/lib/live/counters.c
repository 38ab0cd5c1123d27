#include "lib/live/counters.h"

#include <stdlib.h>

#include "format/seal.h"
#include "lib/live/mapped.h"
#include "lib/util/human.h"

/* No core makes a call in less than a cycle. */
#define MOST_CALLS_PER_NS 8
/* Calls can still be counted for this long after the exit handler has recorded the end. */
#define AFTER_EXIT_NS (60 * LUGE_NS_PER_SECOND)
#define LONGEST_RUN_NS (UINT64_C(1) << 56)

static uint64_t most_calls(const struct luge_tracefile *trace)
{
	bool has_end = trace->facts && trace->ending && !trace->is_summed && trace->duration_ns &&
		       !trace->snapshot.trigger;

	return MOST_CALLS_PER_NS *
	       (has_end ? LUGE_MIN(trace->duration_ns + AFTER_EXIT_NS, LONGEST_RUN_NS)
			: LONGEST_RUN_NS);
}

static bool is_possible(const struct luge_tracefile *trace, uint32_t id, uint64_t calls)
{
	const struct luge_tracefile_function *function = luge_tracefile_function(trace, id);

	if (!id || calls > most_calls(trace))
		return false;
	if (function)
		return !(function->flags & LUGE_FUNCTION_NO_ENTRY);
	/* Its name may be in a lost chunk, or in one that has been written since. */
	return trace->is_damaged || trace->is_live || trace->is_partial;
}

static void add_counts(struct luge_tracefile *trace, const uint64_t *counts, size_t count)
{
	size_t impossible = 0;

	for (uint32_t id = 0; id < count; id++) {
		if (!counts[id])
			continue;
		if (!is_possible(trace, id, counts[id])) {
			impossible++;
			continue;
		}
		luge_tracefile_got_memory(
			trace,
			luge_profile_merge_path(&trace->profile, LUGE_PATH_UNPLACED,
						&(struct luge_path){.function = id,
								    .calls = counts[id],
								    .min_ticks = UINT64_MAX}));
		trace->profile.event_count += counts[id];
	}
	if (!impossible)
		return;
	trace->is_damaged = true;
	luge_tracefile_warn(
		trace,
		"it is damaged: %s count%s that the run cannot have made %s skipped, and others may be wrong",
		luge_human_count(impossible).text, luge_plural(impossible),
		impossible == 1 ? "was" : "were");
}

static uint64_t read_seal(const struct luge_view *slab)
{
	uint64_t seal = 0;

	luge_view_read(slab, 0, &seal, 1);
	return seal;
}

static void add_slab(struct luge_tracefile *trace, const struct luge_view *slab)
{
	uint64_t offset = slab->record.state_offset;
	size_t total = (size_t)(slab->record.content_bytes / sizeof(uint64_t));
	size_t count = (size_t)LUGE_MIN(total, trace->file_bytes / sizeof(uint64_t));
	uint64_t *counts = luge_tracefile_calloc(trace, count, sizeof(*counts));
	uint64_t seal = read_seal(slab);

	if (!counts)
		return;
	count = luge_view_read(slab, LUGE_STATE_BYTES, counts, count);
	/*
	 * A file that is cut has a warning of its own. A running process can open the slab again.
	 */
	if (count == total && luge_seal_is_closed(seal) && seal == read_seal(slab) &&
	    seal != luge_seal_of(counts, count))
		luge_warn_of_damage(trace, offset,
				    offset + LUGE_STATE_BYTES + slab->record.content_bytes);
	else
		add_counts(trace, counts, count);
	free(counts);
}

void luge_loader_read_counters(struct luge_loader *loader)
{
	for (size_t i = 0; i < loader->slabs.count; i++) {
		struct luge_view slab;

		if (!luge_loader_view(loader, &loader->slabs.items[i], &slab))
			continue;
		add_slab(loader->trace, &slab);
		luge_view_close(&slab);
	}
}
