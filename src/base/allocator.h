/*
 * Where shared code gets its memory. The command passes the C library's heap. The agent passes
 * its own, because malloc may be the traced program's, and may be the very call being traced.
 */
#pragma once

#include <stddef.h>

struct luge_allocator {
	/*
	 * Like realloc, but the caller remembers the size, and added bytes are zero. A new size
	 * of 0 frees the block. On failure it returns NULL and leaves the block as it was.
	 */
	void *(*resize)(struct luge_allocator *allocator, void *block, size_t old_bytes,
			size_t new_bytes);
};

/* Returns zeroed memory, or NULL. */
void *luge_allocate(struct luge_allocator *allocator, size_t bytes);
void luge_release(struct luge_allocator *allocator, void *block, size_t bytes);

/* Returns a terminated copy of the first `length` bytes, or NULL. */
char *luge_copy_text(struct luge_allocator *allocator, const char *text, size_t length);

/*
 * Grows an array to hold at least `count` items. `items` is the address of the array's pointer.
 * Returns 0, or -ENOMEM with the array unchanged.
 */
int luge_reserve(struct luge_allocator *allocator, void *items, size_t *capacity, size_t count,
		 size_t item_bytes);
