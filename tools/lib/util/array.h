/* Growing arrays of any type. LUGE_RESERVE() and LUGE_PUSH() exit when memory runs out. */
#pragma once

#include <errno.h>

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

/* As LUGE_RESERVE(), but it gives 0 or -ENOMEM. */
#define LUGE_TRY_RESERVE(array, wanted)                                                            \
	((array)->items && (wanted) <= (array)->capacity                                           \
		 ? 0                                                                               \
		 : luge_reserve(&luge_libc_allocator, (void *)&(array)->items, &(array)->capacity, \
				LUGE_MAX((size_t)(wanted), 1), sizeof((array)->items[0])))

/* NOLINTBEGIN(bugprone-assignment-in-if-condition): callers test the result */
/* Adds an item at the end, and gives 0 or -ENOMEM. The item is not evaluated in the second case. */
#define LUGE_APPEND(array, ...)                          \
	(LUGE_TRY_RESERVE(array, (array)->count + 1) < 0 \
		 ? -ENOMEM                               \
		 : ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, 0))
/* NOLINTEND(bugprone-assignment-in-if-condition) */
