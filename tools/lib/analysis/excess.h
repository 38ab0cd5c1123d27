/* Which callees account for the time that one call took beyond a typical one. */
#pragma once

#include "lib/walk/walk.h"

/* A part of a call is listed if it accounts for this much of the excess. */
#define LUGE_CAUSE_MIN_PERCENT 5

/*
 * Sums of calls, as trees of their callees. A recursive call is folded into the one that it
 * repeats, so that a cause is not spread over many levels. A node is known by its index, and 0 is
 * none.
 */
struct luge_breakdowns {
	LUGE_ARRAY(struct luge_breakdown_node) nodes;
	struct luge_map callees; /* by node and function */
};

enum luge_cause_kind {
	LUGE_CAUSE_CALLEE,
	LUGE_CAUSE_SELF,   /* the function's self time */
	LUGE_CAUSE_OTHERS, /* those of its callees that are too small to list */
};

struct luge_cause {
	enum luge_cause_kind kind;
	uint32_t function;
	uint32_t depth; /* 0 for the parts of the slow call itself */
	uint64_t calls;
	uint64_t time_ns;
	double typical_calls;
	double typical_ns;
	double percent; /* of the excess; over 100 when other parts were faster than usual */
};

/* Each cause is followed by its own parts, the largest first. Free the items. */
typedef LUGE_ARRAY(struct luge_cause) luge_causes;

/* The mean of some calls. With no calls, the whole of a call's time is excess. */
struct luge_typical {
	uint32_t root;
	uint64_t calls;
	uint64_t duration_ns;
};

void luge_breakdowns_init(struct luge_breakdowns *breakdowns);
void luge_breakdowns_release(struct luge_breakdowns *breakdowns);

uint32_t luge_breakdowns_add_root(struct luge_breakdowns *breakdowns, uint32_t function);
/* The node for a call made from `caller`. */
uint32_t luge_breakdowns_enter(struct luge_breakdowns *breakdowns, uint32_t caller,
			       uint32_t function);
void luge_breakdowns_leave(struct luge_breakdowns *breakdowns, uint32_t node,
			   const struct luge_call *call);
/* Call it once, after the last leave. */
void luge_breakdowns_finish(struct luge_breakdowns *breakdowns);

/* For the one call under `root`. There are none if it was no slower than the typical one. */
luge_causes luge_explain_excess(const struct luge_breakdowns *breakdowns, uint32_t root,
				const struct luge_typical *typical);
