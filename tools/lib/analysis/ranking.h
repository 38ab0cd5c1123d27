/*
 * The first read for the slowest calls: which they are, and a sample of the others. A call inside
 * another whole call of the wanted functions is a part of that one, and no candidate itself. A call
 * that set off a snapshot's trigger counts as whole, since the snapshot has its duration.
 */
#pragma once

#include "lib/analysis/histogram.h"
#include "lib/analysis/scatter.h"
#include "lib/analysis/trigger_matches.h"

struct luge_ranked_call {
	struct luge_call call; /* as it was read, but with the whole of its duration */
	struct luge_call_span span;
	uint64_t sequel_ns; /* see LUGE_ITEM_SEQUEL; 0 if there was none, or a very short one */
};

struct luge_sequel {
	uint64_t at_ns;
	uint64_t ns;
	uint32_t function;
	const struct luge_tracefile_thread *thread;
};

struct luge_sampled_call {
	struct luge_call_span span;
	uint64_t duration_ns;
};

/* The candidates of one function. */
struct luge_candidates {
	struct luge_histogram durations;
	/* The whole ones whose luge_sample_rank() begins with this many zero bits. */
	LUGE_ARRAY(struct luge_sampled_call) sample;
	unsigned sample_bits;
};

/* Zero it to begin, and set the limit, which is at least 1. */
struct luge_ranking {
	uint64_t limit;
	bool has_scatter;                              /* it may be set too */
	struct luge_scatter scatter;                   /* of the whole calls */
	LUGE_ARRAY(struct luge_ranked_call) calls;     /* the slowest first */
	LUGE_ARRAY(struct luge_candidates) candidates; /* by the recording's index */
	uint64_t whole_calls;
	uint64_t nested_calls;
	uint64_t partial_calls; /* open or cut */
	uint64_t longest_partial_ns;
	uint64_t lower_bound_calls;        /* whole ones that ended as LUGE_END_TAIL_OUT */
	struct luge_sequel longest_sequel; /* of any wanted call; all 0 if there is none */
};

/*
 * The query only says which functions are wanted. It also finds the calls of the triggers, which it
 * lists. Returns 0 or -ENOMEM.
 */
int luge_ranking_read(struct luge_ranking *ranking, struct luge_reading *reading,
		      const struct luge_query *wanted, luge_trigger_matches *triggers);
/* Keeps the settings. */
void luge_ranking_release(struct luge_ranking *ranking);

/* A hash, because a fixed stride could fall into step with the program's own cycle. */
uint64_t luge_sample_rank(const struct luge_call_span *span);
