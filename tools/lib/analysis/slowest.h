/* The slowest whole calls of some functions, and a typical call of each to compare them with. */
#pragma once

#include "lib/analysis/breakdown.h"
#include "lib/analysis/excess.h"
#include "lib/analysis/ranking.h"

/* Typical calls are those this near to their function's median, which outliers cannot move. */
#define LUGE_TYPICAL_PERCENT 10

struct luge_slow_call {
	struct luge_call call; /* with the whole of its duration, and its capture */
	struct luge_call_span span;
	uint64_t sequel_ns;                       /* as struct luge_ranked_call has it */
	const struct luge_trigger_match *trigger; /* that it set off, or NULL */
	const struct luge_tracefile *trace;
	const struct luge_breakdown *breakdown;
	const struct luge_typical *typical; /* of no calls, if the function has only one */
};

struct luge_slowest {
	LUGE_ARRAY(struct luge_slow_call) calls; /* the slowest first */
	struct luge_ranking ranking;             /* for its counts */

	/* What the calls point to. */
	luge_trigger_matches triggers;
	LUGE_ARRAY(struct luge_typical) typicals;
	LUGE_ARRAY(struct luge_breakdown) breakdowns; /* of the calls, and then of the typicals */
};

/*
 * Finds up to `limit` calls, which is at least 1, of the functions that the query wants. Memory
 * depends on that, and not on the number of calls. Zero the result to begin, or set its ranking's
 * `has_scatter`. Returns 0 or -ENOMEM. Release the result in either case.
 */
int luge_slowest_read(struct luge_slowest *slowest, struct luge_reading *reading,
		      const struct luge_query *wanted, uint64_t limit);
void luge_slowest_release(struct luge_slowest *slowest);
