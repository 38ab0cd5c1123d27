/* Growing arrays of any type. They exit when memory runs out. */
#pragma once

#include "lib/util/alloc.h"

/* A growing array. Zero it to begin, and free its items to end. */
#define LUGE_ARRAY(type)         \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Makes sure of room for `wanted` items, without changing the count. New room is zeroed. */
#define LUGE_RESERVE(array, wanted)                                                       \
	((array)->items && (wanted) <= (array)->capacity                                  \
		 ? (void)0                                                                \
		 : luge_array_grow((void *)&(array)->items, &(array)->capacity, (wanted), \
				   sizeof((array)->items[0])))

/* Adds an item at the end, and gives its address. Earlier addresses may no longer hold. */
#define LUGE_PUSH(array) \
	(LUGE_RESERVE(array, (array)->count + 1), &(array)->items[(array)->count++])

void luge_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes);
