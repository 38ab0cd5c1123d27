#include "patch/nearby.h"

#include "base/macros.h"
#include "os/memory.h"
#include "patch/sled.h"

bool luge_nearby_reaches(struct luge_addresses code, uintptr_t address, size_t bytes)
{
	return LUGE_MAX(address + bytes, code.high) - LUGE_MIN(address, code.low) <
	       luge_sled_reach_bytes;
}

/* Searches below first, and then down from far above: a heap grows up from an executable. */
void *luge_nearby_map(struct luge_addresses code, size_t bytes, uintptr_t origin, uintptr_t step)
{
	void *pages = NULL;

	for (uintptr_t below = origin;
	     !pages && below > step && luge_nearby_reaches(code, below - step, bytes);
	     below -= step)
		pages = luge_memory_map_at(below - step, bytes);
	for (uintptr_t steps = luge_sled_reach_bytes / step; !pages && steps; steps--) {
		uintptr_t above = origin + steps * step;

		if (above > code.high && luge_nearby_reaches(code, above, bytes))
			pages = luge_memory_map_at(above, bytes);
	}
	return pages;
}
