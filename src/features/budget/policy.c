#include "features/budget/policy.h"

#include "base/macros.h"
#include "calls/buckets.h"

enum {
	/* Fewer say little about a function's average, and cost little. */
	LEAST_CALLS = 200,
	LONG_CALLS_PER_SECOND = 50000,
	/* Calls within about a fifth of each other's length rank alike. */
	BUCKETS_PER_RANK = 16,
	RANKS = LUGE_HISTOGRAM_BUCKETS / BUCKETS_PER_RANK,
	/* The wait for a probe starts at half a second, and is four times longer each time. */
	MAX_RELAPSES = 5,
};

/* A function that costs less than this part of the allowance is muted only as a last resort. */
#define SMALL_PART (1.0 / 64)
/* Errors in the cost of an event must not make the program seem to have had no time at all. */
#define LEAST_PROGRAM_PART 0.1

static uint64_t average(const struct luge_usage *usage)
{
	return usage->duration / usage->calls;
}

static bool may_mute(const struct luge_policy *policy, const struct luge_usage *usage,
		     uint32_t function)
{
	if (function == LUGE_FUNCTION_AT_SP || usage->calls < LEAST_CALLS ||
	    policy->is_protected(function))
		return false;
	/* A long call goes only if its own two events break so small a budget. */
	return average(usage) < policy->second / LONG_CALLS_PER_SECOND ||
	       2 * policy->event_cost > policy->share * (double)average(usage);
}

static size_t rank(const struct luge_usage *usage)
{
	return luge_histogram_bucket(average(usage)) / BUCKETS_PER_RANK;
}

static uint64_t wait_after(const struct luge_policy *policy, unsigned relapses)
{
	return policy->second / 2 << 2 * relapses;
}

static void mute(const struct luge_policy *policy, struct luge_usage *usage)
{
	usage->changed_at = policy->now;
	usage->window_events = 0;
	/* Calls go on until the sleds are out, and after a library is loaded again: no relapse. */
	if (usage->due_at)
		return;
	if (usage->returned_at &&
	    policy->now - usage->returned_at < wait_after(policy, usage->relapses + 1))
		usage->relapses = LUGE_MIN(usage->relapses + 1, MAX_RELAPSES);
	else
		usage->relapses = 0;
	usage->due_at = policy->now + wait_after(policy, usage->relapses);
}

static bool is_candidate(const struct luge_policy *policy, const struct luge_window *window,
			 size_t index, uint64_t least_events)
{
	const struct luge_usage *usage = &window->usages[window->functions[index]];

	return usage->window_events >= least_events &&
	       may_mute(policy, usage, window->functions[index]);
}

/* Mutes among those with this many events, until `*excess` events are gone. */
static size_t mute_shortest(const struct luge_policy *policy, const struct luge_window *window,
			    uint64_t least_events, uint64_t *excess)
{
	uint64_t events[RANKS] = {0};
	uint64_t in_last_rank = *excess;
	size_t last_rank = 0, count = 0;

	for (size_t i = 0; i < window->function_count; i++) {
		const struct luge_usage *usage = &window->usages[window->functions[i]];

		if (is_candidate(policy, window, i, least_events))
			events[rank(usage)] += usage->window_events;
	}
	for (; last_rank < RANKS && events[last_rank] < in_last_rank; last_rank++)
		in_last_rank -= events[last_rank];
	for (size_t i = 0; i < window->function_count; i++) {
		struct luge_usage *usage = &window->usages[window->functions[i]];

		if (!is_candidate(policy, window, i, least_events) || rank(usage) > last_rank ||
		    (rank(usage) == last_rank && !in_last_rank))
			continue;
		if (rank(usage) == last_rank)
			in_last_rank -= LUGE_MIN(in_last_rank, usage->window_events);
		*excess -= LUGE_MIN(*excess, usage->window_events);
		mute(policy, usage);
		count++;
	}
	return count;
}

size_t luge_policy_mute(const struct luge_policy *policy, const struct luge_window *window)
{
	double time = (double)LUGE_MIN(window->span, policy->most_time);
	double program_time = LUGE_MAX(time - (double)window->events * policy->event_cost,
				       time * LEAST_PROGRAM_PART);
	uint64_t allowed = (uint64_t)(policy->share * program_time / policy->event_cost);
	uint64_t kept_anyway = 0, mutable = 0, excess;
	size_t count;

	for (size_t i = 0; i < window->function_count; i++) {
		uint64_t events = window->usages[window->functions[i]].window_events;

		*(is_candidate(policy, window, i, 1) ? &mutable : &kept_anyway) += events;
	}
	/* What cannot be muted must not cost every other function its place. */
	allowed -= LUGE_MIN(kept_anyway, allowed / 2);
	excess = mutable - LUGE_MIN(mutable, allowed);
	if (!excess)
		return 0;
	count = mute_shortest(policy, window, 1 + (uint64_t)((double)allowed * SMALL_PART),
			      &excess);
	return count + (excess ? mute_shortest(policy, window, 1, &excess) : 0);
}

size_t luge_policy_probe(const struct luge_policy *policy, const struct luge_window *window,
			 uint64_t *next_due)
{
	size_t count = 0;

	*next_due = 0;
	for (size_t function = 0; function < window->usage_count; function++) {
		struct luge_usage *usage = &window->usages[function];

		if (usage->due_at && usage->due_at <= policy->now) {
			usage->due_at = 0;
			usage->changed_at = usage->returned_at = policy->now;
			count++;
		}
		if (usage->due_at && (!*next_due || usage->due_at < *next_due))
			*next_due = usage->due_at;
	}
	return count;
}
