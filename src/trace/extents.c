#include "trace/extents.h"

#include <string.h>

#include "os/heap.h"
#include "os/lock.h"
#include "os/memory.h"

static struct {
	struct luge_lock lock;
	struct luge_heap heap;
	struct luge_mapped_record *places;
	size_t count;
	size_t capacity;
} spares;

/* Out of memory, the extent is never reused. */
static void add_spare(struct luge_mapped_record place)
{
	luge_lock_acquire(&spares.lock);
	if (!spares.capacity)
		luge_heap_init(&spares.heap);
	if (!luge_reserve(&spares.heap.allocator, (void *)&spares.places, &spares.capacity,
			  spares.count + 1, sizeof(place)))
		spares.places[spares.count++] = place;
	luge_lock_release(&spares.lock);
}

/* The offset of the result is 0 if there is none of this size. */
static struct luge_mapped_record take_spare(size_t bytes)
{
	struct luge_mapped_record place = {.content_bytes = bytes};

	luge_lock_acquire(&spares.lock);
	for (size_t i = spares.count; i-- && !place.state_offset;) {
		if (spares.places[i].content_bytes == bytes) {
			place = spares.places[i];
			spares.places[i] = spares.places[--spares.count];
		}
	}
	luge_lock_release(&spares.lock);
	return place;
}

bool luge_extent_take(size_t bytes, struct luge_mapped *extent, struct luge_failure *refusal)
{
	struct luge_mapped_record spare = take_spare(bytes);

	*extent = (struct luge_mapped){.record = spare};
	if (!luge_trace_try_mapped(LUGE_CHUNK_EXTENT, LUGE_PRIORITY_GROWTH, extent, refusal)) {
		luge_trace_unmap(extent);
		if (spare.state_offset)
			add_spare(spare);
		return false;
	}
	/* Not every file system frees storage, and an old stamp could match a new position. */
	if (spare.state_offset)
		memset(luge_mapped_content(extent), 0, bytes);
	return true;
}

void luge_extent_give_back(const struct luge_mapped *extent)
{
	luge_memory_discard(extent->pages, luge_mapped_bytes(extent));
	if (luge_memory_replace(extent->pages, luge_mapped_bytes(extent)))
		add_spare(extent->record);
}

void luge_extents_after_fork_child(void)
{
	/* Another thread may have been changing the list at the fork. */
	if (!luge_lock_try(&spares.lock))
		memset(&spares, 0, sizeof(spares));
	spares.lock = (struct luge_lock){0};
	spares.count = 0;
}
