/* Searches an array that is in order of a uint64_t member. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* How many items have a `member` of at most `limit`. `array` is the address of a LUGE_ARRAY. */
#define LUGE_COUNT_UP_TO(array, member, limit)                                      \
	luge_count_up_to((array)->items, (array)->count, sizeof((array)->items[0]), \
			 offsetof(__typeof__((array)->items[0]), member), (limit))

static inline size_t luge_count_up_to(const void *items, size_t count, size_t item_bytes,
				      size_t key_offset, uint64_t limit)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		uint64_t key;

		memcpy(&key, (const char *)items + middle * item_bytes + key_offset, sizeof(key));
		if (key <= limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
