/* The agent's allocator. It has no lock: each heap has one owner, or is under its owner's lock. */
#pragma once

#include "base/allocator.h"

enum {
	LUGE_HEAP_CLASSES = 11
};

/* Small blocks are recycled by size and never returned. Large ones are mappings of their own. */
struct luge_heap {
	struct luge_allocator allocator;
	void *free_lists[LUGE_HEAP_CLASSES];
	char *unused;
	size_t unused_bytes;
};

/* Resets the heap to empty without freeing its blocks, and returns its allocator. */
struct luge_allocator *luge_heap_init(struct luge_heap *heap);
