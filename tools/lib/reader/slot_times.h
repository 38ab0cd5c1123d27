/* Turns the ticks of a run of slots into nanoseconds, several at a time, for plain.c. */
#pragma once

#include "lib/reader/frames.h"

enum {
	/* Few, so that slots are still in the nearest cache when used. */
	LUGE_SLOT_TIMES_MAX = 128,
};

#define LUGE_SP_LOW_MASK ((uint64_t)UINT32_MAX)

struct luge_slot_times {
	const struct luge_slot *first;
	size_t count;
	int32_t ns[LUGE_SLOT_TIMES_MAX]; /* from the anchor */
};

/* How ticks become those times, for one anchor and one 4 GiB of stack. */
struct luge_time_scale {
	uint64_t sp_base;
	uint64_t origin;     /* the value of a slot at `reach` ticks before the anchor */
	uint64_t spare_bits; /* that must be 0 in a value from which that has been taken */
	double bias;
	double ns_per_tick;
	int32_t last_ns; /* of the window */
	bool is_wide;
};

/* For the walker's anchor and window, and the slot's stack. */
struct luge_time_scale luge_time_scale_for(const struct walker *walker,
					   const struct luge_slot *slot);

/* Fills `times` for some slots from `slot` on. Returns false if the scale fits too few of them. */
bool luge_slot_times_find(struct luge_slot_times *times, const struct luge_time_scale *scale,
			  const struct luge_slot *slot, const struct luge_slot *end);
