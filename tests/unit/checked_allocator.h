/* An allocator that runs out on request, and fails the test that gives it a block's wrong size. */
#pragma once

#include "base/allocator.h"

struct checked_allocator {
	struct luge_allocator allocator;
	size_t live_bytes;
	size_t allocations_left;
};

/* It starts with no limit. */
struct luge_allocator *checked_allocator_init(struct checked_allocator *checked);
