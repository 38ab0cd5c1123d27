#include "patch/code_ranges.h"

#include <stdatomic.h>
#include <stddef.h>

#define MAX_RANGES 4096

/*
 * A reader that races with a reload may pair one range's start with another's size. At worst it
 * then reads the first bytes of code that the program is about to run, so no ordering is needed.
 */
static struct {
	atomic_uintptr_t low;
	atomic_uintptr_t bytes; /* 0 when the entry is free */
} ranges[MAX_RANGES];
static atomic_size_t used;

void luge_code_ranges_add(uintptr_t low, uintptr_t high)
{
	size_t i = 0;

	while (i < used && ranges[i].bytes)
		i++;
	if (i == MAX_RANGES)
		return;
	ranges[i].low = low;
	ranges[i].bytes = high - low;
	if (i == used)
		used++;
}

void luge_code_ranges_remove(uintptr_t low)
{
	for (size_t i = 0; i < used; i++) {
		if (ranges[i].low == low)
			ranges[i].bytes = 0;
	}
}

bool luge_code_ranges_contain(uintptr_t address)
{
	size_t count = atomic_load_explicit(&used, memory_order_relaxed);

	for (size_t i = 0; i < count; i++) {
		if (address - atomic_load_explicit(&ranges[i].low, memory_order_relaxed) <
		    atomic_load_explicit(&ranges[i].bytes, memory_order_relaxed))
			return true;
	}
	return false;
}
