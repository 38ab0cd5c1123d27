/* What the sampled clock can resolve, and how its sampler fared. */
#pragma once

#include "lib/trace/tracefile.h"

enum {
	/* A call that one sample hits gets that sample's whole interval, however short it was. */
	LUGE_RESOLVED_PERIODS = 5,
	/* A sum of fewer samples than this can be wrong by a third. */
	LUGE_FEW_SAMPLES = 10,
};

/* Of any number of traces. It is all zeros if none of them was sampled. */
struct luge_sampling_summary {
	uint64_t period_ns;   /* the real mean; or as it was asked for, if there were no samples */
	uint64_t coarsest_ns; /* the longest period of any trace, real or asked for */
	uint64_t samples;
	uint64_t sampled_ns;
	uint64_t gap_count;
	uint64_t gap_ns;
	uint64_t longest_gaps_ns[LUGE_SAMPLING_GAPS_KEPT]; /* the longest first */
};

void luge_sampling_add(struct luge_sampling_summary *summary, const struct luge_tracefile *trace);

/* The shortest duration of one call that means anything; 0 if times are exact. */
static inline uint64_t luge_sampling_resolution_ns(const struct luge_sampling_summary *summary)
{
	return LUGE_RESOLVED_PERIODS * summary->coarsest_ns;
}

/* Each end of a call is early by up to an interval, and those reach one and a half periods. */
static inline uint64_t luge_sampling_uncertainty_ns(const struct luge_sampling_summary *summary)
{
	return summary->coarsest_ns * 3 / 2;
}

/* Whether a sum of sampled times rests on only a few samples. */
static inline bool luge_sampling_is_rough(const struct luge_sampling_summary *summary, uint64_t ns)
{
	return ns < LUGE_FEW_SAMPLES * summary->coarsest_ns;
}

/* The gaps' part of the time in which the sampler was at work, from 0 to 1. */
double luge_sampling_gap_share(const struct luge_sampling_summary *summary);
/* Whether that part is large enough to mention. */
bool luge_sampling_was_starved(const struct luge_sampling_summary *summary);

/*
 * Whether a percentile of a sampled function's durations is known; 0 is the least, and 100 the
 * greatest. Among short calls, the few that gaps or late samples went to are not long ones.
 */
struct luge_durations_extent {
	uint64_t calls;
	uint64_t min_ns;
};
bool luge_sampling_resolves(const struct luge_sampling_summary *summary,
			    struct luge_durations_extent durations, unsigned percent, uint64_t ns);

enum luge_gap_doubt {
	LUGE_CLEAR_OF_GAPS,
	LUGE_MAYBE_A_GAP, /* a late sample, or a gap whose place was not kept, can be as long */
	LUGE_AT_A_GAP,    /* it starts or ends in one, at a moment that is not known */
};

/* For a call of a sampled function. The times count from the trace's start. */
enum luge_gap_doubt luge_sampling_gap_doubt(const struct luge_tracefile *trace, uint64_t start_ns,
					    uint64_t end_ns, uint64_t duration_ns);
