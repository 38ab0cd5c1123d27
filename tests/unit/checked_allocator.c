#include "checked_allocator.h"

#include <stdlib.h>

#include "unit.h"

union header {
	size_t bytes;
	max_align_t alignment;
};

/* Always moves the block, so that a pointer kept across a resize shows. */
static void *resize(struct luge_allocator *allocator, void *block, size_t old_bytes,
		    size_t new_bytes)
{
	struct checked_allocator *checked =
		LUGE_CONTAINER_OF(allocator, struct checked_allocator, allocator);
	union header *old = block ? (union header *)block - 1 : NULL;
	union header *resized = NULL;

	assert_int_equal(old_bytes, old ? old->bytes : 0);
	if (new_bytes) {
		resized =
			checked->allocations_left ? calloc(1, sizeof(*resized) + new_bytes) : NULL;
		if (!resized)
			return NULL;
		checked->allocations_left--;
		resized->bytes = new_bytes;
		if (block)
			memcpy(resized + 1, block, LUGE_MIN(old_bytes, new_bytes));
	}
	checked->live_bytes += new_bytes - old_bytes;
	free(old);
	return resized ? resized + 1 : NULL;
}

struct luge_allocator *checked_allocator_init(struct checked_allocator *checked)
{
	*checked = (struct checked_allocator){.allocator.resize = resize,
					      .allocations_left = SIZE_MAX};
	return &checked->allocator;
}
