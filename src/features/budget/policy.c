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
	SUSPECT_SECONDS = 60,
	FAVOURITES_MAX = 8,
};

/* A function that costs less than this part of the allowance is muted only as a last resort. */
#define SMALL_PART (1.0 / 64)
/* A function is favoured if it has this part of the self time, or is suspected of a stall. */
#define MAJOR_PART 0.1
/* The favoured functions may cost this many times the allowance, which is half the budget. */
#define FAVOURED_PART 1.4
/* Muting goes by steps, because a caller that gains its callee's time may then be worth keeping. */
#define STEP_PART 0.75
/* Errors in the cost of an event must not make any code seem to have had no time at all. */
#define LEAST_PROGRAM_PART 0.1

/* What one decision is about. */
struct choice {
	const struct luge_policy *policy;
	const struct luge_window *window;
	uint32_t favourites[FAVOURITES_MAX];
	size_t favourite_count;
};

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

/* What a call's two events explain. */
static double self_per_call(const struct luge_policy *policy, const struct luge_usage *usage)
{
	double self = (double)usage->self - (double)usage->self_steps * policy->stamp_cost;

	return LUGE_MAX(self, (double)usage->self * LEAST_PROGRAM_PART) /
	       (double)LUGE_MAX(usage->calls, 1);
}

static size_t rank(const struct luge_policy *policy, const struct luge_usage *usage)
{
	return luge_histogram_bucket((uint64_t)self_per_call(policy, usage)) / BUCKETS_PER_RANK;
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

bool luge_policy_mute_one(const struct luge_policy *policy, struct luge_usage *usage,
			  uint32_t function)
{
	if (!usage || usage->due_at || policy->is_protected(function))
		return false;
	mute(policy, usage);
	return true;
}

static bool is_candidate(const struct choice *choice, size_t index, uint64_t least_events)
{
	uint32_t function = choice->window->functions[index];
	const struct luge_usage *usage = &choice->window->usages[function];

	for (size_t i = 0; i < choice->favourite_count; i++) {
		if (choice->favourites[i] == function)
			return false;
	}
	return usage->window_events >= least_events && may_mute(choice->policy, usage, function);
}

static struct luge_usage *usage_at(const struct choice *choice, size_t index)
{
	return &choice->window->usages[choice->window->functions[index]];
}

static double self_in_window(const struct choice *choice, size_t index)
{
	const struct luge_usage *usage = usage_at(choice, index);

	return self_per_call(choice->policy, usage) *
	       (double)LUGE_MIN(usage->window_events / 2, usage->calls);
}

static bool is_suspect(const struct luge_policy *policy, const struct luge_usage *usage)
{
	return usage->suspected_at &&
	       policy->now - usage->suspected_at < SUSPECT_SECONDS * policy->second;
}

/* Of those that deserve it, the ones with the longest calls are the cheapest to keep. */
static void choose_favourites(struct choice *choice, uint64_t affordable_events)
{
	size_t count = choice->window->function_count;
	double all_self = 0;

	for (size_t i = 0; i < count; i++) {
		struct luge_usage *usage = usage_at(choice, i);

		all_self += self_in_window(choice, i);
		usage->suspected_at = usage->was_slow ? choice->policy->now : usage->suspected_at;
		usage->was_slow = false;
	}
	while (choice->favourite_count < FAVOURITES_MAX) {
		size_t best = count;

		for (size_t i = 0; i < count; i++) {
			const struct luge_usage *usage = usage_at(choice, i);

			if (usage->window_events <= affordable_events &&
			    is_candidate(choice, i, 1) &&
			    (self_in_window(choice, i) > MAJOR_PART * all_self ||
			     is_suspect(choice->policy, usage)) &&
			    (best == count || average(usage) > average(usage_at(choice, best))))
				best = i;
		}
		if (best == count)
			return;
		affordable_events -= usage_at(choice, best)->window_events;
		choice->favourites[choice->favourite_count++] = choice->window->functions[best];
	}
}

/* Mutes among those with this many events, until `*excess` events are gone. */
static size_t mute_least_telling(const struct choice *choice, uint64_t least_events,
				 uint64_t *excess)
{
	uint64_t events[RANKS] = {0};
	uint64_t in_last_rank = *excess;
	size_t last_rank = 0, count = 0;

	for (size_t i = 0; i < choice->window->function_count; i++) {
		if (is_candidate(choice, i, least_events))
			events[rank(choice->policy, usage_at(choice, i))] +=
				usage_at(choice, i)->window_events;
	}
	for (; last_rank < RANKS && events[last_rank] < in_last_rank; last_rank++)
		in_last_rank -= events[last_rank];
	for (size_t i = 0; i < choice->window->function_count; i++) {
		struct luge_usage *usage = usage_at(choice, i);
		size_t own_rank = rank(choice->policy, usage);

		if (!is_candidate(choice, i, least_events) || own_rank > last_rank ||
		    (own_rank == last_rank && !in_last_rank))
			continue;
		if (own_rank == last_rank)
			in_last_rank -= LUGE_MIN(in_last_rank, usage->window_events);
		*excess -= LUGE_MIN(*excess, usage->window_events);
		mute(choice->policy, usage);
		count++;
	}
	return count;
}

size_t luge_policy_mute(const struct luge_policy *policy, const struct luge_window *window)
{
	double waited = (double)window->waited_ns / 1e9 * (double)policy->second;
	double time =
		LUGE_MIN(LUGE_MAX((double)window->span - waited, 0), (double)policy->most_time);
	double program_time = LUGE_MAX(time - (double)window->events * policy->event_cost,
				       time * LEAST_PROGRAM_PART);
	uint64_t allowed = (uint64_t)(policy->share * program_time / policy->event_cost);
	struct choice choice = {.policy = policy, .window = window};
	uint64_t kept_anyway = 0, mutable = 0, excess;
	size_t count;

	choose_favourites(&choice, (uint64_t)((double)allowed * FAVOURED_PART));
	for (size_t i = 0; i < window->function_count; i++)
		*(is_candidate(&choice, i, 1) ? &mutable : &kept_anyway) +=
			usage_at(&choice, i)->window_events;
	/* What cannot be muted must not cost every other function its place. */
	allowed -= LUGE_MIN(kept_anyway, allowed / 2);
	excess = LUGE_MIN(mutable - LUGE_MIN(mutable, allowed),
			  (uint64_t)((double)mutable * STEP_PART));
	if (!excess)
		return 0;
	count = mute_least_telling(&choice, 1 + (uint64_t)((double)allowed * SMALL_PART), &excess);
	return count + (excess ? mute_least_telling(&choice, 1, &excess) : 0);
}

static void unmute(const struct luge_policy *policy, struct luge_usage *usage)
{
	usage->due_at = 0;
	usage->changed_at = usage->returned_at = policy->now;
}

/* One that was unmuted at this very moment does not count, so a stall brings back one layer. */
static bool has_traced_caller(const struct luge_policy *policy, const struct luge_window *window,
			      const struct luge_usage *usage)
{
	for (size_t i = 0; i < LUGE_USAGE_CALLERS && usage->callers[i]; i++) {
		const struct luge_usage *caller = &window->usages[usage->callers[i]];

		if (!caller->due_at && caller->returned_at != policy->now)
			return true;
	}
	return false;
}

size_t luge_policy_suspect(const struct luge_policy *policy, const struct luge_window *window)
{
	size_t count = 0;

	for (struct luge_usage *usage = window->usages;
	     usage < window->usages + window->usage_count; usage++) {
		if (usage->due_at && has_traced_caller(policy, window, usage)) {
			unmute(policy, usage);
			usage->suspected_at = policy->now;
			count++;
		}
	}
	return count;
}

size_t luge_policy_probe(const struct luge_policy *policy, const struct luge_window *window,
			 uint64_t *next_due)
{
	size_t count = 0;

	*next_due = 0;
	for (size_t function = 0; function < window->usage_count; function++) {
		struct luge_usage *usage = &window->usages[function];

		if (usage->due_at && usage->due_at <= policy->now) {
			unmute(policy, usage);
			count++;
		}
		if (usage->due_at && (!*next_due || usage->due_at < *next_due))
			*next_due = usage->due_at;
	}
	return count;
}
