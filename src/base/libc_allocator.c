#include "base/libc_allocator.h"

#include <stdlib.h>
#include <string.h>

static void *resize(struct luge_allocator *allocator, void *block, size_t old_bytes,
		    size_t new_bytes)
{
	char *resized;

	(void)allocator;
	if (!new_bytes) {
		free(block);
		return NULL;
	}
	if (!block)
		return calloc(1, new_bytes);
	resized = realloc(block, new_bytes);
	if (resized && new_bytes > old_bytes)
		memset(resized + old_bytes, 0, new_bytes - old_bytes);
	return resized;
}

struct luge_allocator luge_libc_allocator = {.resize = resize};
