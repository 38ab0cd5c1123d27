#include "lib/recording/sampling.h"

#define STARVED_SHARE 0.02

enum {
	/* A gap's ends and the times of slots are converted separately. */
	ROUNDING_NS = 1000,
	/* Up to one sample in this many is taken to be late, though not enough to be a gap. */
	SAMPLES_PER_LATE_ONE = 100,
};

/* Damage can give any number. These limits keep sums and multiples from overflowing. */
#define MAX_PERIOD_NS (3600 * LUGE_NS_PER_SECOND)

static void add_bounded(uint64_t *sum, uint64_t more)
{
	*sum = LUGE_MIN(*sum + LUGE_MIN(more, LUGE_TRACEFILE_MAX_NS), LUGE_TRACEFILE_MAX_NS);
}

static uint64_t length_ns(const struct luge_tracefile *trace, const struct luge_sampling_gap *gap)
{
	return luge_tracefile_span_ns(trace, gap->to_ticks - gap->from_ticks);
}

static void keep_if_long(struct luge_sampling_summary *summary, uint64_t gap_ns)
{
	for (size_t i = 0; i < LUGE_SAMPLING_GAPS_KEPT; i++) {
		uint64_t kept_ns = summary->longest_gaps_ns[i];

		summary->longest_gaps_ns[i] = LUGE_MAX(kept_ns, gap_ns);
		gap_ns = LUGE_MIN(kept_ns, gap_ns);
	}
}

void luge_sampling_add(struct luge_sampling_summary *summary, const struct luge_tracefile *trace)
{
	const struct luge_sampling *sampling = &trace->sampling;
	uint64_t sampled_ns = luge_tracefile_span_ns(trace, sampling->sample_ticks);
	uint64_t mean_ns = sampling->sample_count ? sampled_ns / sampling->sample_count : 0;

	if (!trace->sample_period_ns)
		return;
	summary->coarsest_ns =
		LUGE_MAX(summary->coarsest_ns,
			 LUGE_MIN(LUGE_MAX(mean_ns, trace->sample_period_ns), MAX_PERIOD_NS));
	/* A later file of the same process has these figures too. */
	if (!trace->is_superseded) {
		add_bounded(&summary->samples, sampling->sample_count);
		add_bounded(&summary->sampled_ns, sampled_ns);
		add_bounded(&summary->gap_count, sampling->gap_count);
		add_bounded(&summary->gap_ns, luge_tracefile_span_ns(trace, sampling->gap_ticks));
		for (size_t i = 0; i < LUGE_SAMPLING_GAPS_KEPT; i++)
			keep_if_long(summary, length_ns(trace, &sampling->longest_gaps[i]));
	}
	summary->period_ns = summary->samples ? LUGE_MAX(summary->sampled_ns / summary->samples, 1)
					      : summary->coarsest_ns;
}

double luge_sampling_gap_share(const struct luge_sampling_summary *summary)
{
	return (double)summary->gap_ns / (double)LUGE_MAX(summary->gap_ns + summary->sampled_ns, 1);
}

bool luge_sampling_was_starved(const struct luge_sampling_summary *summary)
{
	return luge_sampling_gap_share(summary) >= STARVED_SHARE;
}

static bool fits_a_late_sample(uint64_t period_ns, uint64_t ns)
{
	return ns / LUGE_STARVED_PERIODS < period_ns;
}

static bool fits_an_unkept_gap(const struct luge_sampling_summary *summary, uint64_t ns)
{
	return summary->gap_count > LUGE_SAMPLING_GAPS_KEPT &&
	       ns <= summary->longest_gaps_ns[LUGE_SAMPLING_GAPS_KEPT - 1] + ROUNDING_NS;
}

/* A call's duration leaves out the pauses, and so can be less than the gap that it got. */
static bool fits_a_gap(const struct luge_sampling_summary *summary, uint64_t ns)
{
	for (size_t i = 0; i < LUGE_SAMPLING_GAPS_KEPT; i++) {
		uint64_t gap_ns = summary->longest_gaps_ns[i];

		if (ns <= gap_ns + luge_sampling_uncertainty_ns(summary) &&
		    ns + luge_sampling_resolution_ns(summary) >= gap_ns)
			return true;
	}
	return fits_an_unkept_gap(summary, ns);
}

bool luge_sampling_resolves(const struct luge_sampling_summary *summary,
			    struct luge_durations_extent durations, unsigned percent, uint64_t ns)
{
	uint64_t resolution_ns = luge_sampling_resolution_ns(summary);
	uint64_t longer_calls = luge_scale(durations.calls, 100 - percent, 100);

	if (ns < resolution_ns || durations.min_ns >= resolution_ns)
		return ns >= resolution_ns;
	if (longer_calls <= summary->samples / SAMPLES_PER_LATE_ONE &&
	    fits_a_late_sample(summary->coarsest_ns, ns))
		return false;
	return longer_calls >= summary->gap_count || !fits_a_gap(summary, ns);
}

enum luge_gap_doubt luge_sampling_gap_doubt(const struct luge_tracefile *trace, uint64_t start_ns,
					    uint64_t end_ns, uint64_t duration_ns)
{
	struct luge_sampling_summary summary = {.gap_count = trace->sampling.gap_count};

	for (size_t i = 0; i < LUGE_SAMPLING_GAPS_KEPT && summary.gap_count; i++) {
		const struct luge_sampling_gap *gap = &trace->sampling.longest_gaps[i];
		uint64_t from_ticks = luge_timebase_after(&trace->timebase, gap->from_ticks, 0);
		uint64_t from_ns = luge_tracefile_ns(trace, from_ticks, from_ticks);
		uint64_t gap_ns = length_ns(trace, gap);

		if (start_ns + ROUNDING_NS - from_ns < gap_ns ||
		    end_ns + ROUNDING_NS - from_ns < gap_ns)
			return LUGE_AT_A_GAP;
		keep_if_long(&summary, gap_ns);
	}
	return fits_an_unkept_gap(&summary, duration_ns) ||
			       fits_a_late_sample(trace->sample_period_ns, duration_ns)
		       ? LUGE_MAYBE_A_GAP
		       : LUGE_CLEAR_OF_GAPS;
}
