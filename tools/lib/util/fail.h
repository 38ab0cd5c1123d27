/* The command's messages and exits, and memory that it cannot go on without. */
#pragma once

#include "base/bytes.h"
#include "base/libc_allocator.h"
#include "base/map.h"
#include "base/text.h"

enum {
	LUGE_EXIT_FAILURE = 1,
	LUGE_EXIT_USAGE = 2,
};

/* One line on standard error, after "luge: ". Control characters in it are made visible. */
void luge_say(const char *format, ...) LUGE_PRINTF(1, 2);
_Noreturn void luge_fail(int status, const char *format, ...) LUGE_PRINTF(2, 3);
_Noreturn void luge_fail_out_of_memory(void);

/* These exit when memory runs out. Their results go to free(). */

void *luge_need(void *allocated);
void *luge_new(size_t count, size_t item_bytes);       /* zeroed */
void *luge_need_bytes(const struct luge_bytes *bytes); /* their data; there must be some */
char *luge_copy(const char *text);
char *luge_print(const char *format, ...) LUGE_PRINTF(1, 2);

/* A growing array. Zero it to begin, and free its items to end. */
#define LUGE_ARRAY(type)         \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Makes sure of room for `wanted` items, without changing the count. New room is zeroed. */
#define LUGE_RESERVE(array, wanted)                                                 \
	((array)->items && (wanted) <= (array)->capacity                            \
		 ? (void)0                                                          \
		 : luge_grow((void *)&(array)->items, &(array)->capacity, (wanted), \
			     sizeof((array)->items[0])))

/* Adds an item at the end, and gives its address. Earlier addresses may no longer hold. */
#define LUGE_PUSH(array) \
	(LUGE_RESERVE(array, (array)->count + 1), &(array)->items[(array)->count++])

void luge_grow(void *items, size_t *capacity, size_t wanted, size_t item_bytes);
