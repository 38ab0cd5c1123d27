#include "lib/util/array.h"

void luge_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes)
{
	if (luge_reserve(&luge_libc_allocator, items, capacity, wanted, item_bytes) < 0)
		luge_fail_out_of_memory();
}
