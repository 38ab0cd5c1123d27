#include "base/allocator.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"

void *luge_allocate(struct luge_allocator *allocator, size_t bytes)
{
	return allocator->resize(allocator, NULL, 0, LUGE_MAX(bytes, 1));
}

void luge_release(struct luge_allocator *allocator, void *block, size_t bytes)
{
	if (block)
		allocator->resize(allocator, block, LUGE_MAX(bytes, 1), 0);
}

char *luge_copy_text(struct luge_allocator *allocator, const char *text, size_t length)
{
	char *copy = luge_allocate(allocator, length + 1);

	if (copy)
		memcpy(copy, text, length);
	return copy;
}

int luge_reserve(struct luge_allocator *allocator, void *items, size_t *capacity, size_t count,
		 size_t item_bytes)
{
	size_t grown = LUGE_MAX(count, LUGE_MAX(2 * *capacity, 8));
	size_t bytes;
	void *block;

	if (count <= *capacity)
		return 0;
	if (__builtin_mul_overflow(grown, item_bytes, &bytes))
		return -ENOMEM;
	memcpy((void *)&block, items, sizeof(block));
	block = allocator->resize(allocator, block, *capacity * item_bytes, bytes);
	if (!block)
		return -ENOMEM;
	memcpy(items, (const void *)&block, sizeof(block));
	*capacity = grown;
	return 0;
}
