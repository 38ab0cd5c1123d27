#include "lib/analysis/ranking.h"

#include <stdlib.h>

#include "lib/reader/lanes.h"

enum {
	SAMPLED_CALLS_MAX = 10000, /* of each function */
};

struct open_call {
	struct luge_call call;
	struct luge_call_span span;
	uint32_t nesting_above; /* of the wanted calls that it makes */
	bool is_wanted;
	bool is_candidate;
	bool is_in_candidate; /* or is one */
};

struct ranker {
	struct luge_analysis analysis;
	struct luge_ranking ranking;
	/* Once `limit` calls have been kept, a faster one than this cannot join them. */
	uint64_t bar_ns;
	bool awaits_sequel; /* of a call that was kept */
	struct luge_call_set partials;
	/*
	 * Only after one read is it known which calls never end, so that those inside them are
	 * candidates, and which set off a trigger. This is NULL in that read.
	 */
	const struct luge_call_set *known_partials;
	luge_trigger_matches *triggers; /* NULL if there are none */
	struct luge_item turn;          /* that named the thread */
	struct luge_lanes open;
};

static struct ranker *ranker_of(const struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct ranker, analysis);
}

uint64_t luge_sample_rank(const struct luge_call_span *span)
{
	uint64_t hash = luge_hash(span->first ^ (uint64_t)span->thread->tid << 40, 64);

	return luge_hash(hash ^ hash >> 32, 64);
}

static bool is_sampled(const struct luge_candidates *candidates, const struct luge_call_span *span)
{
	return luge_sample_rank(span) <= UINT64_MAX >> candidates->sample_bits;
}

static void narrow_sample(struct luge_candidates *candidates, unsigned bits)
{
	size_t count = candidates->sample.count;

	candidates->sample_bits = bits;
	candidates->sample.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (is_sampled(candidates, &candidates->sample.items[i].span))
			candidates->sample.items[candidates->sample.count++] =
				candidates->sample.items[i];
	}
}

/* The sample has the fewest bits with which it fits, whatever order the calls come in. */
static int add_to_sample(struct luge_candidates *candidates, const struct luge_call_span *span,
			 uint64_t duration_ns)
{
	if (!is_sampled(candidates, span))
		return 0;
	if (LUGE_APPEND(&candidates->sample, (struct luge_sampled_call){*span, duration_ns}) < 0)
		return -ENOMEM;
	while (candidates->sample.count > SAMPLED_CALLS_MAX && candidates->sample_bits < 63)
		narrow_sample(candidates, candidates->sample_bits + 1);
	return 0;
}

/* Returns NULL when out of memory. */
static struct luge_candidates *candidates_of(struct luge_ranking *ranking, uint32_t function)
{
	if (LUGE_TRY_RESERVE(&ranking->candidates, (size_t)function + 1) < 0)
		return NULL;
	ranking->candidates.count = LUGE_MAX(ranking->candidates.count, (size_t)function + 1);
	return &ranking->candidates.items[function];
}

static int by_duration(const void *left, const void *right)
{
	const struct luge_ranked_call *a = left, *b = right;

	if (a->call.duration_ns != b->call.duration_ns)
		return a->call.duration_ns > b->call.duration_ns ? -1 : 1;
	return luge_call_spans_compare(&a->span, &b->span);
}

static void keep_slowest(struct ranker *ranker)
{
	struct luge_ranking *ranking = &ranker->ranking;

	if (!ranking->calls.count)
		return;
	qsort(ranking->calls.items, ranking->calls.count, sizeof(*ranking->calls.items),
	      by_duration);
	if (ranking->calls.count < ranking->limit)
		return;
	ranking->calls.count = (size_t)ranking->limit;
	ranker->bar_ns = ranking->calls.items[ranking->calls.count - 1].call.duration_ns;
}

/* Calls are collected until there are twice `limit`, and then trimmed. */
static int rank(struct ranker *ranker, const struct luge_ranked_call *ranked)
{
	struct luge_ranking *ranking = &ranker->ranking;

	if (LUGE_APPEND(&ranking->calls, *ranked) < 0)
		return -ENOMEM;
	ranker->awaits_sequel |= ranked->call.end == LUGE_END_TAIL_OUT;
	if (ranking->calls.count / 2 >= ranking->limit)
		keep_slowest(ranker);
	return 0;
}

static void offer_sequel(struct luge_sequel *longest, struct luge_sequel sequel)
{
	if (sequel.ns > longest->ns || (sequel.ns == longest->ns && sequel.at_ns < longest->at_ns))
		*longest = sequel;
}

static void add_sequel(struct ranker *ranker, const struct luge_item *item)
{
	struct luge_ranking *ranking = &ranker->ranking;

	offer_sequel(&ranking->longest_sequel,
		     (struct luge_sequel){item->at_ns, item->sequel_ns, item->function,
					  ranker->turn.thread});
	for (size_t i = ranking->calls.count; ranker->awaits_sequel && i--;) {
		struct luge_ranked_call *ranked = &ranking->calls.items[i];

		if (ranked->span.thread == ranker->turn.thread &&
		    ranked->span.last == item->position &&
		    ranked->call.function == item->function) {
			ranked->sequel_ns = item->sequel_ns;
			break;
		}
	}
	/* Threads that share coroutines take turns, and another's sequel may be yet to come. */
	ranker->awaits_sequel &= ranker->turn.kind == LUGE_ITEM_THREAD_RESUME;
}

static int add_candidate(struct ranker *ranker, const struct open_call *open, uint64_t start_ns)
{
	const struct luge_call *call = &open->call;
	struct luge_candidates *candidates = candidates_of(&ranker->ranking, call->function);

	ranker->ranking.whole_calls++;
	ranker->ranking.lower_bound_calls += call->end == LUGE_END_TAIL_OUT;
	if (!candidates || luge_histogram_add(&candidates->durations, call->duration_ns) < 0 ||
	    (luge_end_is_whole(call->end) &&
	     add_to_sample(candidates, &open->span, call->duration_ns) < 0))
		return -ENOMEM;
	if (ranker->ranking.has_scatter &&
	    luge_scatter_add(&ranker->ranking.scatter, start_ns, call->duration_ns) < 0)
		return -ENOMEM;
	if (call->duration_ns < ranker->bar_ns)
		return 0;
	return rank(ranker, &(struct luge_ranked_call){.call = *call, .span = open->span});
}

/* The trigger that gives an open or cut call its duration, once the first read has found it. */
static const struct luge_trigger_match *trigger_of(const struct ranker *ranker,
						   const struct luge_call_span *span)
{
	return ranker->triggers && ranker->known_partials
		       ? luge_trigger_matches_find(ranker->triggers, span)
		       : NULL;
}

static int add_partial(struct ranker *ranker, struct open_call *open)
{
	const struct luge_trigger_match *trigger = trigger_of(ranker, &open->span);
	struct luge_ranking *ranking = &ranker->ranking;

	if (trigger && open->is_candidate) {
		open->call.duration_ns = trigger->snapshot->snapshot.call_ns;
		return add_candidate(ranker, open, trigger->entry_ns);
	}
	ranking->partial_calls++;
	ranking->longest_partial_ns = LUGE_MAX(ranking->longest_partial_ns, open->call.duration_ns);
	return LUGE_APPEND(&ranker->partials.spans, open->span);
}

static void enter(struct ranker *ranker, struct open_call *open, const struct luge_item *item)
{
	uint32_t nesting = item->depth ? open[-1].nesting_above : 0;
	bool is_inside = item->depth && open[-1].is_in_candidate;

	open->is_wanted = item->enter.is_wanted;
	open->is_candidate = open->is_wanted && !is_inside;
	open->nesting_above = nesting + open->is_wanted;
	if (open->is_wanted) {
		luge_call_enter(&open->call, item);
		open->call.thread = ranker->turn.thread;
		open->span = luge_call_span_of(&ranker->turn, item, nesting);
	}
	if (open->is_candidate && ranker->known_partials &&
	    luge_call_set_find(ranker->known_partials, &open->span, item->enter.is_inherited))
		open->is_candidate = trigger_of(ranker, &open->span);
	open->is_in_candidate = is_inside || open->is_candidate;
}

static int leave(struct ranker *ranker, struct open_call *open, const struct luge_item *item)
{
	luge_call_leave(&open->call, item);
	open->span.last = item->position;
	if (ranker->triggers && !ranker->known_partials)
		luge_trigger_matches_offer(ranker->triggers, &open->call, &open->span);
	if (!luge_end_is_whole(item->end))
		return add_partial(ranker, open);
	if (open->is_candidate)
		return add_candidate(ranker, open, open->call.start_ns);
	ranker->ranking.nested_calls++;
	return 0;
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct ranker *ranker = ranker_of(analysis);
	int error = 0;

	for (size_t i = 0; i < batch.count && !error; i++) {
		const struct luge_item *item = &batch.items[i];
		struct open_call *open;

		if (luge_item_turns_to_thread(item))
			ranker->turn = *item;
		else if (item->kind == LUGE_ITEM_SEQUEL)
			add_sequel(ranker, item);
		if (!luge_item_is_call(item))
			continue;
		open = luge_lanes_at(&ranker->open, item->lane, item->depth);
		if (!open)
			return -ENOMEM;
		if (item->kind == LUGE_ITEM_ENTER)
			enter(ranker, open, item);
		else if (open->is_wanted)
			error = leave(ranker, open, item);
	}
	return error;
}

static int init(struct luge_analysis *fork, const struct luge_analysis *whole)
{
	ranker_of(fork)->ranking.limit = ranker_of(whole)->ranking.limit;
	ranker_of(fork)->ranking.has_scatter = ranker_of(whole)->ranking.has_scatter;
	ranker_of(fork)->known_partials = ranker_of(whole)->known_partials;
	ranker_of(fork)->open.entry_bytes = sizeof(struct open_call);
	return 0;
}

static int merge_candidates(struct luge_candidates *candidates, const struct luge_candidates *more)
{
	int error = candidates ? luge_histogram_merge(&candidates->durations, &more->durations)
			       : -ENOMEM;

	if (!error && more->sample_bits > candidates->sample_bits)
		narrow_sample(candidates, more->sample_bits);
	for (size_t i = 0; i < more->sample.count && !error; i++)
		error = add_to_sample(candidates, &more->sample.items[i].span,
				      more->sample.items[i].duration_ns);
	return error;
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	struct ranker *ranker = ranker_of(whole);
	struct luge_ranking *ranking = &ranker->ranking, *more = &ranker_of(fork)->ranking;
	const struct luge_call_set *partials = &ranker_of(fork)->partials;
	int error = luge_scatter_merge(&ranking->scatter, &more->scatter);

	ranking->whole_calls += more->whole_calls;
	ranking->nested_calls += more->nested_calls;
	ranking->partial_calls += more->partial_calls;
	ranking->longest_partial_ns =
		LUGE_MAX(ranking->longest_partial_ns, more->longest_partial_ns);
	ranking->lower_bound_calls += more->lower_bound_calls;
	if (more->longest_sequel.ns) {
		more->longest_sequel.function = functions[more->longest_sequel.function];
		offer_sequel(&ranking->longest_sequel, more->longest_sequel);
	}
	for (size_t i = 0; i < more->calls.count && !error; i++) {
		struct luge_ranked_call *ranked = &more->calls.items[i];

		ranked->call.function = functions[ranked->call.function];
		if (ranked->call.duration_ns >= ranker->bar_ns)
			error = rank(ranker, ranked);
	}
	for (size_t i = 0; i < more->candidates.count && !error; i++) {
		if (more->candidates.items[i].durations.count)
			error = merge_candidates(candidates_of(ranking, functions[i]),
						 &more->candidates.items[i]);
	}
	for (size_t i = 0; i < partials->spans.count && !error; i++)
		error = LUGE_APPEND(&ranker->partials.spans, partials->spans.items[i]);
	return error;
}

static void release(struct luge_analysis *analysis)
{
	luge_ranking_release(&ranker_of(analysis)->ranking);
	luge_call_set_release(&ranker_of(analysis)->partials);
	luge_lanes_release(&ranker_of(analysis)->open);
}

static bool has_partial_trigger(const luge_trigger_matches *triggers)
{
	for (size_t i = 0; i < triggers->count; i++) {
		if (triggers->items[i].span.thread && !triggers->items[i].is_whole)
			return true;
	}
	return false;
}

static int read_again(struct ranker *ranker, struct luge_reading *reading,
		      const struct luge_query *query)
{
	struct luge_call_set partials = ranker->partials;
	int error = luge_call_set_seal(&partials);

	luge_ranking_release(&ranker->ranking);
	ranker->bar_ns = 0;
	ranker->partials = (struct luge_call_set){0};
	ranker->known_partials = &partials;
	if (!error)
		error = luge_read(reading, query, NULL, &ranker->analysis);
	ranker->known_partials = NULL;
	luge_call_set_release(&partials);
	return error;
}

int luge_ranking_read(struct luge_ranking *ranking, struct luge_reading *reading,
		      const struct luge_query *wanted, luge_trigger_matches *triggers)
{
	static const struct luge_analysis_ops in_parts = {add, sizeof(struct ranker), init, merge,
							  release};
	/* A trigger names its function by the recording's number, which a fork does not have. */
	static const struct luge_analysis_ops in_order = {.add = add};
	const struct luge_query query = {.wanted = wanted->wanted,
					 .wants_no_libcalls = wanted->wants_no_libcalls,
					 .scope = reading->selection->max_depth == UINT64_MAX
							  ? LUGE_SCOPE_WANTED_ALONE
							  : LUGE_SCOPE_ALL,
					 .has_enters = true,
					 .has_sequels = true};
	int error = luge_trigger_matches_list(triggers, reading);
	struct ranker ranker = {.analysis = {triggers->count ? &in_order : &in_parts},
				.ranking.limit = ranking->limit,
				.ranking.has_scatter = ranking->has_scatter,
				.triggers = triggers->count ? triggers : NULL,
				.open.entry_bytes = sizeof(struct open_call)};

	if (!error)
		error = luge_read(reading, &query, NULL, &ranker.analysis);
	if (!error && ((ranker.ranking.partial_calls && ranker.ranking.nested_calls) ||
		       has_partial_trigger(triggers)))
		error = read_again(&ranker, reading, &query);
	keep_slowest(&ranker);
	*ranking = ranker.ranking;
	ranker.ranking = (struct luge_ranking){0};
	release(&ranker.analysis);
	return error;
}

void luge_ranking_release(struct luge_ranking *ranking)
{
	for (size_t i = 0; i < ranking->candidates.count; i++) {
		luge_histogram_release(&ranking->candidates.items[i].durations);
		free(ranking->candidates.items[i].sample.items);
	}
	free(ranking->candidates.items);
	free(ranking->calls.items);
	luge_scatter_release(&ranking->scatter);
	*ranking =
		(struct luge_ranking){.limit = ranking->limit, .has_scatter = ranking->has_scatter};
}
