/*
 * Cuts a read into parts. The plan does not depend on the number of cores, so neither does any
 * result. What no part has is read by the main reader: a long thread's first run and its end.
 */
#pragma once

#include "lib/reader/query.h"

struct luge_part_plan {
	const struct luge_stretch *stretch;
	/* Either this many whole stretches, or 0 and the middle of one. */
	size_t whole_count;
	uint64_t first_slot;
	uint64_t end_slot;
};

struct luge_plan {
	LUGE_ARRAY(struct luge_part_plan) parts; /* in order; free the items */
	uint64_t slot_count;                     /* about how many the whole read has */
};

/* If it `only_skims`, parts end before each stretch's `skim_slot`. Returns 0 or -ENOMEM. */
int luge_plan_make(const struct luge_reading *reading, const luge_stretches *stretches,
		   bool only_skims, struct luge_plan *plan);
