#include "lib/analysis/slowest.h"

#include <stdlib.h>

/* Typical calls are read a second time, so they are taken only up to a budget of slots. */
enum {
	MIN_BUDGET_SLOTS = 1 << 22,
	BUDGET_DIVISOR = 32, /* of the slots that the first read had */
	SEEK_COST_SLOTS = 4096,
	MIN_TYPICAL_CALLS = 8,
};

static uint64_t budget_for(const struct luge_findings *findings, size_t function_count)
{
	uint64_t slots = 0;

	for (size_t i = 0; i < findings->threads.count; i++)
		slots += findings->threads.items[i].thread->event_count;
	if (slots <= MIN_BUDGET_SLOTS)
		return UINT64_MAX;
	return LUGE_MAX(slots / BUDGET_DIVISOR, MIN_BUDGET_SLOTS) / function_count;
}

static int by_sample_rank(const void *left, const void *right)
{
	const struct luge_call_span *a = &((const struct luge_sampled_call *)left)->span;
	const struct luge_call_span *b = &((const struct luge_sampled_call *)right)->span;

	if (luge_sample_rank(a) != luge_sample_rank(b))
		return luge_sample_rank(a) < luge_sample_rank(b) ? -1 : 1;
	return luge_call_spans_compare(a, b);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return LUGE_MAX(a, b) - LUGE_MIN(a, b);
}

/* A sample can miss the few calls near a median that lies between two clusters. */
static uint64_t margin_for(const struct luge_candidates *candidates, uint64_t median_ns)
{
	uint64_t nearest_ns = candidates->sample_bits ? UINT64_MAX : 0;

	for (size_t i = 0; i < candidates->sample.count; i++)
		nearest_ns = LUGE_MIN(nearest_ns,
				      distance(candidates->sample.items[i].duration_ns, median_ns));
	return LUGE_MAX(median_ns / (100 / LUGE_TYPICAL_PERCENT), nearest_ns);
}

static int choose_typical(struct luge_candidates *candidates, uint64_t budget_slots, uint32_t label,
			  struct luge_typical *typical, struct luge_call_set *chosen)
{
	uint64_t median_ns = luge_histogram_percentile(&candidates->durations, 50);
	uint64_t margin_ns = margin_for(candidates, median_ns), spent_slots = 0;

	if (candidates->durations.count == 1 || !candidates->sample.count)
		return 0;
	qsort(candidates->sample.items, candidates->sample.count, sizeof(struct luge_sampled_call),
	      by_sample_rank);
	for (size_t i = 0; i < candidates->sample.count &&
			   (spent_slots < budget_slots || typical->calls < MIN_TYPICAL_CALLS);
	     i++) {
		struct luge_sampled_call *sampled = &candidates->sample.items[i];

		if (distance(sampled->duration_ns, median_ns) > margin_ns)
			continue;
		sampled->span.label = label;
		if (LUGE_APPEND(&chosen->spans, sampled->span) < 0)
			return -ENOMEM;
		spent_slots += sampled->span.last - sampled->span.first + SEEK_COST_SLOTS;
		typical->calls++;
		typical->duration_ns += sampled->duration_ns;
	}
	typical->duration_ns /= LUGE_MAX(typical->calls, 1);
	return 0;
}

/* Gives each function a typical call. `numbers` has their indexes plus one, by function. */
static int list_calls(struct luge_slowest *slowest, uint32_t *numbers, struct luge_call_set *chosen)
{
	size_t count = slowest->ranking.calls.count;

	if (LUGE_TRY_RESERVE(&slowest->calls, count) < 0 ||
	    LUGE_TRY_RESERVE(&slowest->typicals, count) < 0 ||
	    LUGE_TRY_RESERVE(&slowest->breakdowns, 2 * count) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		struct luge_ranked_call *ranked = &slowest->ranking.calls.items[i];
		uint32_t *number = &numbers[ranked->call.function];

		*number = *number ? *number : (uint32_t)++slowest->typicals.count;
		slowest->calls.items[slowest->calls.count++] = (struct luge_slow_call){
			.call = ranked->call,
			.span = ranked->span,
			.sequel_ns = ranked->sequel_ns,
			.trigger = luge_trigger_matches_find(&slowest->triggers, &ranked->span),
			.trace = ranked->span.trace,
			.breakdown = &slowest->breakdowns.items[i],
			.typical = &slowest->typicals.items[*number - 1],
		};
		ranked->span.label = (uint32_t)i;
		if (LUGE_APPEND(&chosen->spans, ranked->span) < 0)
			return -ENOMEM;
	}
	slowest->breakdowns.count = count + slowest->typicals.count;
	return 0;
}

static int choose_calls(struct luge_slowest *slowest, const struct luge_findings *findings,
			struct luge_call_set *chosen)
{
	struct luge_ranking *ranking = &slowest->ranking;
	uint32_t *numbers = calloc(ranking->candidates.count, sizeof(*numbers));
	int error = numbers ? list_calls(slowest, numbers, &chosen[LUGE_ROLE_SLOW]) : -ENOMEM;
	uint64_t budget_slots = error ? 0 : budget_for(findings, slowest->typicals.count);

	for (size_t i = 0; i < ranking->candidates.count && !error; i++) {
		if (numbers[i])
			error = choose_typical(&ranking->candidates.items[i], budget_slots,
					       (uint32_t)slowest->calls.count + numbers[i] - 1,
					       &slowest->typicals.items[numbers[i] - 1],
					       &chosen[LUGE_ROLE_TYPICAL]);
	}
	for (size_t role = 0; role < LUGE_ROLE_COUNT && !error; role++)
		error = luge_call_set_seal(&chosen[role]);
	free(numbers);
	return error;
}

int luge_slowest_read(struct luge_slowest *slowest, struct luge_reading *reading,
		      const struct luge_query *wanted, uint64_t limit)
{
	struct luge_call_set chosen[LUGE_ROLE_COUNT] = {0};
	int error;

	slowest->ranking.limit = limit;
	error = luge_ranking_read(&slowest->ranking, reading, wanted, &slowest->triggers);
	if (error || !slowest->ranking.calls.count)
		return error;
	error = choose_calls(slowest, &reading->findings, chosen);
	if (!error)
		error = luge_breakdowns_read(slowest->breakdowns.items, slowest->breakdowns.count,
					     reading, wanted, chosen);
	for (size_t i = 0; i < slowest->calls.count && !error; i++)
		slowest->calls.items[i].call.capture = slowest->breakdowns.items[i].capture;
	for (size_t i = 0; i < slowest->typicals.count && !error; i++)
		slowest->typicals.items[i].breakdown =
			&slowest->breakdowns.items[slowest->calls.count + i];
	for (size_t role = 0; role < LUGE_ROLE_COUNT; role++)
		luge_call_set_release(&chosen[role]);
	return error;
}

void luge_slowest_release(struct luge_slowest *slowest)
{
	for (size_t i = 0; i < slowest->breakdowns.count; i++)
		luge_breakdown_release(&slowest->breakdowns.items[i]);
	free(slowest->breakdowns.items);
	free(slowest->typicals.items);
	free(slowest->calls.items);
	free(slowest->triggers.items);
	luge_ranking_release(&slowest->ranking);
}
