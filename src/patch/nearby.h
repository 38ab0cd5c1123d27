/* Mapping pages near enough to an object for its instructions to name them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The addresses from `low` up to, and not including, `high`. */
struct luge_addresses {
	uintptr_t low;
	uintptr_t high;
};

/* Whether every instruction in the code can name every one of the bytes at the address. */
bool luge_nearby_reaches(struct luge_addresses code, uintptr_t address, size_t bytes);

/*
 * Maps zeroed pages within reach of the code, a whole number of steps from `origin`. Both of those
 * are multiples of the page size. Returns NULL if there is no room.
 */
void *luge_nearby_map(struct luge_addresses code, size_t bytes, uintptr_t origin, uintptr_t step);
