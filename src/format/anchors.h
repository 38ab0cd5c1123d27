/* Whether the trace's clock has kept pace with CLOCK_MONOTONIC, for the agent and the reader. */
#pragma once

#include <stdbool.h>

#include "format/index_layout.h"

/* A smaller jump cannot be told from a late anchor, or from skew between cores. */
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

/* The result's baseline is 0 unless both clocks have moved forward. */
struct luge_clock_rate luge_clock_rate_between(struct luge_anchor from, struct luge_anchor to);

/* How many ticks the counter has gained between two anchors; negative if it has fallen behind. */
double luge_clock_excess_ticks(struct luge_clock_rate rate, struct luge_anchor from,
			       struct luge_anchor to);

/* Whether the excess is more than the rate's error and ordinary clock adjustments explain. */
bool luge_clock_has_jumped(struct luge_clock_rate rate, struct luge_anchor from,
			   struct luge_anchor to);

/*
 * Whether the excess is over half of the ticks between the two anchors. Their midpoint is then
 * inside the jump, wherever that began, so comparing a time with the midpoint tells whether it is
 * before or after the jump.
 */
bool luge_clock_jump_covers_middle(double excess_ticks, struct luge_anchor from,
				   struct luge_anchor to);

/*
 * Thins out anchors that come in the order of the file: one in about ten milliseconds is let
 * through, and those on both sides of anything that could be a jump. Returns how many it wrote, at
 * most two. Zero the sieve to begin; at the end, the one that it holds counts too.
 */
size_t luge_anchor_sift(struct luge_anchor_sieve *sieve, struct luge_anchor anchor,
			struct luge_anchor *kept);
