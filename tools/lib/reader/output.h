/* Where all the walkers of one reader put their items and their findings. */
#pragma once

#include "lib/reader/item.h"
#include "lib/reader/query.h"

/* Zero it to begin. */
struct luge_output {
	struct luge_item *items;
	struct luge_item *next;
	struct luge_item *end;
	LUGE_ARRAY(void *) copies; /* that the items point to */
	uint32_t lane_count;
	LUGE_ARRAY(uint32_t) free_lanes;
	struct luge_findings findings;
	uint64_t slots_read;
	/* The first error. The reader stops at the end of its step, and yields nothing more. */
	int error;
	struct luge_item discarded; /* stands in for an item that is not given */
};

/* The items since it was cleared. Returns 0, or its error. */
int luge_output_batch(const struct luge_output *output, struct luge_batch *batch);
/* Drops the items. */
void luge_output_clear(struct luge_output *output);
void luge_output_release(struct luge_output *output);

/* Keeps an error, unless there is an earlier one. Returns whether it was 0. */
static inline bool luge_output_check(struct luge_output *output, int error)
{
	if (error && !output->error)
		output->error = error;
	return !error;
}

/* Makes room for this many more items. Returns 0, or the error that it then has. */
int luge_output_reserve(struct luge_output *output, size_t count);

/* Adds an item for the caller to fill. */
static inline struct luge_item *luge_output_add(struct luge_output *output)
{
	return output->next != output->end || !luge_output_reserve(output, 1) ? output->next++
									      : &output->discarded;
}

/* A copy that lasts as long as the items, or NULL after an error. */
void *luge_output_copy(struct luge_output *output, const void *data, size_t bytes);

/* Lanes are numbered from 1. Lane 0 is that of the own stack of a thread that is read alone. */
uint32_t luge_output_take_lane(struct luge_output *output);
void luge_output_give_lane(struct luge_output *output, uint32_t lane);
