#include "os/heap.h"

#include <string.h>

#include "base/macros.h"
#include "os/address_space.h"
#include "os/memory.h"

#define SMALLEST_BYTES ((size_t)16)
#define LARGEST_BYTES (SMALLEST_BYTES << (LUGE_HEAP_CLASSES - 1))
#define ARENA_BYTES (4 * LARGEST_BYTES)

static unsigned class_of(size_t bytes)
{
	unsigned class = 0;

	while (SMALLEST_BYTES << class < bytes)
		class ++;
	return class;
}

static void *carve(struct luge_heap *heap, size_t bytes)
{
	if (heap->unused_bytes < bytes) {
		char *arena = luge_address_space_map(ARENA_BYTES, LUGE_PRIORITY_ESSENTIAL);

		if (!arena)
			return NULL;
		heap->unused = arena;
		heap->unused_bytes = ARENA_BYTES;
	}
	heap->unused += bytes;
	heap->unused_bytes -= bytes;
	return heap->unused - bytes;
}

/* Populates the mapping in one call, which is several times faster than a fault for each page. */
static void *map_large(size_t bytes)
{
	void *block = luge_address_space_map(bytes, LUGE_PRIORITY_ESSENTIAL);

	if (block)
		luge_memory_populate(block, bytes);
	return block;
}

static void *grow_large(void *block, size_t old_bytes, size_t new_bytes)
{
	if (!luge_address_space_take(new_bytes - old_bytes, LUGE_PRIORITY_ESSENTIAL))
		return NULL;
	block = luge_memory_remap(block, old_bytes, new_bytes);
	if (!block)
		luge_address_space_give_back(new_bytes - old_bytes);
	return block;
}

static void *allocate(struct luge_heap *heap, size_t bytes)
{
	unsigned class;
	void *block;

	if (bytes > LARGEST_BYTES)
		return map_large(bytes);
	class = class_of(bytes);
	block = heap->free_lists[class];
	if (!block)
		return carve(heap, SMALLEST_BYTES << class);
	heap->free_lists[class] = *(void **)block;
	return memset(block, 0, bytes);
}

static void release(struct luge_heap *heap, void *block, size_t bytes)
{
	if (bytes > LARGEST_BYTES) {
		luge_address_space_unmap(block, bytes);
		return;
	}
	*(void **)block = heap->free_lists[class_of(bytes)];
	heap->free_lists[class_of(bytes)] = block;
}

static void *resize(struct luge_allocator *allocator, void *block, size_t old_bytes,
		    size_t new_bytes)
{
	struct luge_heap *heap = LUGE_CONTAINER_OF(allocator, struct luge_heap, allocator);
	void *resized = NULL;

	if (old_bytes > LARGEST_BYTES && new_bytes >= old_bytes)
		return grow_large(block, old_bytes, new_bytes);
	if (new_bytes) {
		resized = allocate(heap, new_bytes);
		if (!resized || !block)
			return resized;
		memcpy(resized, block, LUGE_MIN(old_bytes, new_bytes));
	}
	if (block)
		release(heap, block, old_bytes);
	return resized;
}

struct luge_allocator *luge_heap_init(struct luge_heap *heap)
{
	*heap = (struct luge_heap){.allocator.resize = resize};
	return &heap->allocator;
}
