/* The protection that pages have now, which the program may have changed since they were loaded. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct luge_mapping {
	uintptr_t low;
	uintptr_t high;
	int protection; /* PROT_ flags */
};

/*
 * Lists the mappings between two page boundaries, clipped to that range. Returns how many there
 * are, or a negative errno value: -E2BIG if they do not fit, or the error from reading /proc.
 */
int luge_mappings_list(uintptr_t low, uintptr_t high, struct luge_mapping *mappings,
		       size_t capacity);
