/* Count mode: adds up the slabs of all threads and processes. */
#include <stdlib.h>

#include "reader/loader.h"

enum {
	COUNTS_PER_READ = 8192
};

static void add_slab(struct luge_trace *trace, const struct luge_view *slab, uint64_t *counts)
{
	size_t total = (size_t)(slab->record.content_bytes / sizeof(*counts));

	for (size_t first = 0, count = 1; first < total && count; first += count) {
		count = luge_view_read(slab, LUGE_STATE_BYTES + first * sizeof(*counts), counts,
				       LUGE_MIN(total - first, COUNTS_PER_READ));
		for (size_t i = 0; i < count; i++) {
			if (!counts[i])
				continue;
			luge_tally_path(&trace->sums, LUGE_PATH_UNPLACED,
					&(struct luge_path){.function = (uint32_t)(first + i),
							    .calls = counts[i],
							    .min_ticks = UINT64_MAX});
			trace->sums.event_count += counts[i];
		}
	}
}

void luge_loader_read_counters(struct luge_loader *loader)
{
	uint64_t *counts = luge_new(COUNTS_PER_READ, sizeof(*counts));

	for (size_t i = 0; i < loader->slabs.count; i++) {
		struct luge_view slab;

		if (!luge_loader_view(loader, &loader->slabs.items[i], &slab))
			continue;
		add_slab(loader->trace, &slab, counts);
		luge_view_close(&slab);
	}
	free(counts);
}
