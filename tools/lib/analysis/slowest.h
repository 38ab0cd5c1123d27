/*
 * The slowest whole calls of some functions, and a typical call of each to compare them with. A
 * call inside another whole call of those functions is a part of that one, and no candidate itself.
 * A call that set off a snapshot's trigger counts as whole, since the snapshot has its duration.
 */
#pragma once

#include "lib/analysis/excess.h"
#include "lib/analysis/histogram.h"
#include "lib/analysis/trigger_matches.h"
#include "lib/analysis/values.h"

/* Typical calls are those this near to their function's median, which outliers cannot move. */
#define LUGE_TYPICAL_PERCENT 10

typedef LUGE_ARRAY(uint32_t) luge_call_path; /* functions, the outermost first */

struct luge_slow_call {
	struct luge_call call; /* as the walk gave it, but with the whole of its duration */
	const struct luge_trigger_match *trigger; /* that it set off, or NULL */
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	luge_call_path callers;
	struct luge_values values;
	/* Among the calls of the wanted functions, which is the same in every walk. */
	uint64_t serial;
	uint32_t root; /* of its breakdown */
};

struct luge_candidates {
	struct luge_histogram durations;
	uint64_t median_ns;
	struct luge_typical typical; /* of no calls, if the function has only one */
};

struct luge_slowest {
	/* The results, once there is no next walk. */
	LUGE_ARRAY(struct luge_slow_call) calls;       /* the slowest first */
	LUGE_ARRAY(struct luge_candidates) candidates; /* by the recording's index */
	struct luge_breakdowns breakdowns;
	uint64_t whole_calls;
	uint64_t nested_calls;
	uint64_t partial_calls; /* open or cut */
	uint64_t longest_partial_ns;

	uint64_t limit;
	bool (*is_wanted)(void *context, uint32_t function);
	void *context;

	struct luge_visitor visitor;
	unsigned stage;
	uint64_t serial;
	const struct luge_tracefile *trace;
	struct luge_trigger_matches triggers;
	struct luge_map partial_serials;
	struct luge_map slow_indexes;  /* in `calls`, by serial */
	struct luge_map typical_calls; /* their serials */
};

/* The limit is at least 1. Memory depends on it, and not on the number of calls. */
void luge_slowest_init(struct luge_slowest *slowest, struct luge_recording *recording,
		       uint64_t limit, bool (*is_wanted)(void *context, uint32_t function),
		       void *context);
void luge_slowest_release(struct luge_slowest *slowest);

/* Walk the same selection with each visitor that this returns, until it returns NULL. */
struct luge_visitor *luge_slowest_next_walk(struct luge_slowest *slowest);
