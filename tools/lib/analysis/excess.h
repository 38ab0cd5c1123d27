/* Which callees account for the time that one call took beyond a typical one. */
#pragma once

#include "lib/analysis/breakdown.h"

/* A part of a call is listed if it accounts for this much of the excess. */
#define LUGE_CAUSE_MIN_PERCENT 5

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
	uint64_t calls;
	uint64_t duration_ns;
	const struct luge_breakdown *breakdown; /* of all the calls together */
};

/* For a breakdown of one call. There are none if it was no slower than the typical one. */
luge_causes luge_explain_excess(const struct luge_tree *breakdown,
				const struct luge_typical *typical);
