/*
 * Turns a counter that may drift, jump or start again into one that runs evenly, by the anchors
 * nearest to each reading. The rest of the reader sees only such even ticks, and one rate.
 *
 * Time for which the machine stood still is left out, as it is of CLOCK_MONOTONIC.
 */
#pragma once

#include "format/layout.h"
#include "lib/util/array.h"

typedef LUGE_ARRAY(struct luge_anchor) luge_anchors;

enum luge_jump_kind {
	LUGE_JUMP_AHEAD, /* the counter ran on, and that time stays in whatever was running */
	LUGE_JUMP_AHEAD_LEFT_OUT, /* the same, but its place is known, and it is in no call */
	LUGE_JUMP_BEHIND,         /* the counter stood still */
	LUGE_JUMP_RESET,          /* the counter went back */
	LUGE_JUMP_CLOCK_BACK,     /* CLOCK_MONOTONIC went back, and the counter did not */
};

struct luge_clock_jump {
	enum luge_jump_kind kind;
	struct luge_anchor before;
	struct luge_anchor after;
	double excess_ticks; /* negative if the counter fell behind */
	double excess_ns;
	double rate_change; /* the counter's rate afterwards, over that before */
	uint64_t at_ticks;  /* a reading within a jump that is left out */
	/* It lies between these even ticks. They are known once the timebase is finished. */
	uint64_t from_ticks;
	uint64_t to_ticks;
};

/* A stretch of the counter that has one rate. */
struct luge_clock_segment {
	uint64_t from_ticks; /* it ends where the next one of its era begins */
	struct luge_anchor base;
	uint64_t even_base; /* the even ticks at `base` */
	double scale;       /* even ticks for each of the counter's */
};

/* The segments from one reset of the counter to the next. */
struct luge_clock_era {
	size_t first_segment;
	size_t segment_count;
	uint64_t from_ns;
	/* Its readings can lie between these. */
	uint64_t low_ticks;
	uint64_t high_ticks;
};

struct luge_timebase {
	double ns_per_tick; /* of even ticks */
	int64_t lead_ns;    /* how far even time is ahead of CLOCK_MONOTONIC, after the last jump */
	LUGE_ARRAY(struct luge_clock_jump) jumps;
	LUGE_ARRAY(struct luge_clock_segment) segments;
	LUGE_ARRAY(struct luge_clock_era) eras;
};

/*
 * The first step: puts the anchors, given in the order of the file, in that of time, and finds the
 * jumps between them. The caller may then place those that are LUGE_JUMP_AHEAD.
 * Returns 0 or -ENOMEM.
 */
int luge_timebase_find_jumps(struct luge_timebase *timebase, luge_anchors *anchors);
/* The second, with the same anchors. Returns 0, or -ENOMEM with the ticks left as they are. */
int luge_timebase_finish(struct luge_timebase *timebase, const luge_anchors *anchors);
void luge_timebase_release(struct luge_timebase *timebase);

/* Whether the counter's own ticks are even already. */
static inline bool luge_timebase_is_even(const struct luge_timebase *timebase)
{
	return timebase->segments.count <= 1;
}

uint64_t luge_timebase_anchor(const struct luge_timebase *timebase, struct luge_anchor anchor);
/* For a reading that comes with no anchor, and is no earlier than these even ticks. */
uint64_t luge_timebase_after(const struct luge_timebase *timebase, uint64_t ticks,
			     uint64_t earliest_even_ticks);
/* Rewrites the times of a thread's consecutive slots, which are near the anchor. */
void luge_timebase_convert(const struct luge_timebase *timebase, struct luge_anchor anchor,
			   struct luge_slot *slots, size_t count);
