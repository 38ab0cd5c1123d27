#include "patch/code_ranges.h"

#include <stddef.h>

#define MAX_RANGES 4096

_Static_assert(offsetof(struct luge_code_range, low) == LUGE_CODE_RANGE_LOW &&
		       offsetof(struct luge_code_range, bytes) == LUGE_CODE_RANGE_BYTES &&
		       sizeof(struct luge_code_range) == (size_t)LUGE_CODE_RANGE_STRIDE,
	       "for assembly");

struct luge_code_range luge_code_ranges[MAX_RANGES + 1];

void luge_code_ranges_add(uintptr_t low, uintptr_t high)
{
	struct luge_code_range *range = luge_code_ranges;

	while (range->bytes)
		range++;
	if (range == &luge_code_ranges[MAX_RANGES])
		return;
	range->low = low;
	range->bytes = high - low;
}

void luge_code_ranges_remove(uintptr_t low)
{
	for (struct luge_code_range *range = luge_code_ranges; range->low; range++) {
		if (range->low == low)
			range->bytes = 0;
	}
}

bool luge_code_ranges_contain(uintptr_t address)
{
	for (const struct luge_code_range *range = luge_code_ranges;; range++) {
		uintptr_t low = atomic_load_explicit(&range->low, memory_order_relaxed);

		if (!low)
			return false;
		if (address - low < atomic_load_explicit(&range->bytes, memory_order_relaxed))
			return true;
	}
}
