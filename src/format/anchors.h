/* Whether the trace's clock has kept pace with CLOCK_MONOTONIC, for the agent and the reader. */
#pragma once

#include <stdbool.h>

#include "format/layout.h"

/* Less than this is not worth telling from a late anchor, or from cores that are out of step. */
#define LUGE_CLOCK_JUMP_MIN_NS 1000000

/* A rate, with the time over which it was measured. */
struct luge_clock_rate {
	double ticks_per_ns;
	double baseline_ns;
};

static inline double luge_anchor_ns_between(struct luge_anchor from, struct luge_anchor to)
{
	return (double)(int64_t)(to.ns - from.ns);
}

static inline double luge_anchor_ticks_between(struct luge_anchor from, struct luge_anchor to)
{
	return (double)(int64_t)(to.ticks - from.ticks);
}

/* Its baseline is 0 unless both clocks have moved forward. */
struct luge_clock_rate luge_clock_rate_between(struct luge_anchor from, struct luge_anchor to);

/* By how many ticks the counter has run ahead between the two; negative if it has fallen behind. */
double luge_clock_excess_ticks(struct luge_clock_rate rate, struct luge_anchor from,
			       struct luge_anchor to);

/* Whether that is more than the error of the rate and ordinary adjustments of the clock explain. */
bool luge_clock_has_jumped(struct luge_clock_rate rate, struct luge_anchor from,
			   struct luge_anchor to);

/*
 * Whether the counter has run ahead by over half of the ticks between the two. The middle of those
 * is then within the jump, wherever that began, so a time tells by itself which side it is on.
 */
bool luge_clock_jump_covers_middle(double excess_ticks, struct luge_anchor from,
				   struct luge_anchor to);
