#include "lib/analysis/slowest.h"

#include <stdlib.h>

enum stage {
	STAGE_NEW,
	STAGE_RANK,
	/*
	 * A second ranking. Only after the first walk is it known which calls never end, so that
	 * the calls inside them are candidates, and which calls set off a trigger.
	 */
	STAGE_RANK_AGAIN,
	STAGE_SAMPLE,
	STAGE_BREAK_DOWN,
};

enum {
	SAMPLED_CALLS =
		10000, /* about this many of a function's calls are tried for typical ones */

	/* A call's `user` holds these below its serial, until the last walk. */
	MARK_CANDIDATE = 1 << 0,
	MARK_INSIDE = 1 << 1, /* of a candidate */
	MARK_BITS = 2,
};

/* A call's `user` in the last walk: one call can be both among the slowest and typical. */
union nodes {
	uint64_t user;
	struct {
		uint32_t slow;
		uint32_t typical;
	};
};

static struct luge_slowest *slowest_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct luge_slowest, visitor);
}

static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	struct luge_slowest *slowest = slowest_of(visitor);

	slowest->trace = trace;
	if (slowest->stage == STAGE_RANK)
		luge_trigger_matches_begin_thread(&slowest->triggers, trace, thread);
}

/* The trigger that gives an open or cut call its duration, once the first walk has found it. */
static const struct luge_trigger_match *trigger_of(const struct luge_slowest *slowest,
						   uint64_t serial)
{
	return slowest->stage == STAGE_RANK ? NULL
					    : luge_trigger_matches_find(&slowest->triggers, serial);
}

static bool has_partial_trigger(const struct luge_slowest *slowest)
{
	for (size_t i = 0; i < slowest->triggers.all.count; i++) {
		if (slowest->triggers.all.items[i].serial &&
		    !slowest->triggers.all.items[i].is_whole)
			return true;
	}
	return false;
}

/* Returns 0 for a call of another function. */
static uint64_t take_serial(struct luge_slowest *slowest, const struct luge_call *call)
{
	return slowest->is_wanted(slowest->context, call->function) ? ++slowest->serial : 0;
}

static void mark(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_slowest *slowest = slowest_of(visitor);
	uint64_t serial = take_serial(slowest, call);

	call->user = serial << MARK_BITS;
	if (parent && parent->user & (MARK_CANDIDATE | MARK_INSIDE))
		call->user |= MARK_INSIDE;
	else if (serial &&
		 (!luge_map_find(&slowest->partial_serials, serial) || trigger_of(slowest, serial)))
		call->user |= MARK_CANDIDATE;
}

static int by_duration(const void *left, const void *right)
{
	const struct luge_slow_call *a = left, *b = right;

	if (a->call.duration_ns != b->call.duration_ns)
		return a->call.duration_ns > b->call.duration_ns ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

static void keep_slowest(struct luge_slowest *slowest)
{
	if (slowest->calls.count)
		qsort(slowest->calls.items, slowest->calls.count, sizeof(struct luge_slow_call),
		      by_duration);
	slowest->calls.count = LUGE_MIN(slowest->calls.count, slowest->limit);
}

/*
 * Calls are collected until there are twice `limit`, and then trimmed. From then on a call must be
 * slower than the last one kept.
 */
static void add_candidate(struct luge_slowest *slowest, const struct luge_call *call)
{
	bool has_bar = slowest->whole_calls++ / 2 >= slowest->limit;

	LUGE_RESERVE(&slowest->candidates, (size_t)call->function + 1);
	luge_histogram_add(&slowest->candidates.items[call->function].durations, call->duration_ns);
	if (has_bar &&
	    call->duration_ns <= slowest->calls.items[slowest->limit - 1].call.duration_ns)
		return;
	*LUGE_PUSH(&slowest->calls) = (struct luge_slow_call){.call = *call,
							      .trace = slowest->trace,
							      .thread = call->thread,
							      .serial = call->user >> MARK_BITS};
	slowest->calls.items[slowest->calls.count - 1].call.capture = NULL;
	if (slowest->calls.count / 2 >= slowest->limit)
		keep_slowest(slowest);
}

static void rank(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_slowest *slowest = slowest_of(visitor);
	uint64_t serial = call->user >> MARK_BITS;
	const struct luge_trigger_match *trigger;

	(void)parent;
	if (!serial)
		return;
	if (slowest->stage == STAGE_RANK)
		luge_trigger_matches_offer(&slowest->triggers, call, serial);
	trigger = luge_call_is_whole(call) ? NULL : trigger_of(slowest, serial);
	if (trigger && call->user & MARK_CANDIDATE) {
		struct luge_call whole = *call;

		whole.duration_ns = trigger->snapshot->snapshot.call_ns;
		add_candidate(slowest, &whole);
	} else if (!luge_call_is_whole(call)) {
		luge_check_alloc(luge_map_insert(&slowest->partial_serials, serial));
		slowest->partial_calls++;
		slowest->longest_partial_ns =
			LUGE_MAX(slowest->longest_partial_ns, call->duration_ns);
	} else if (call->user & MARK_CANDIDATE) {
		add_candidate(slowest, call);
	} else {
		slowest->nested_calls++;
	}
}

static void forget_ranking(struct luge_slowest *slowest)
{
	for (size_t i = 0; i < slowest->candidates.capacity; i++)
		luge_histogram_release(&slowest->candidates.items[i].durations);
	slowest->calls.count = 0;
	slowest->whole_calls = 0;
	slowest->nested_calls = 0;
	slowest->partial_calls = 0;
	slowest->longest_partial_ns = 0;
}

static void finish_ranking(struct luge_slowest *slowest)
{
	keep_slowest(slowest);
	for (size_t i = 0; i < slowest->calls.count; i++) {
		struct luge_slow_call *slow = &slowest->calls.items[i];
		struct luge_candidates *candidates =
			&slowest->candidates.items[slow->call.function];
		uint32_t *index =
			luge_check_alloc(luge_map_insert(&slowest->slow_indexes, slow->serial));

		*index = (uint32_t)i;
		slow->trigger = luge_trigger_matches_find(&slowest->triggers, slow->serial);
		slow->root = luge_breakdowns_add_root(&slowest->breakdowns, slow->call.function);
		if (candidates->typical.root || candidates->durations.count == 1)
			continue;
		candidates->median_ns = luge_histogram_percentile(&candidates->durations, 50);
		candidates->typical.root =
			luge_breakdowns_add_root(&slowest->breakdowns, slow->call.function);
	}
}

static void sample(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_slowest *slowest = slowest_of(visitor);
	uint64_t serial = call->user >> MARK_BITS;
	struct luge_candidates *candidates;
	struct luge_typical *typical;
	uint64_t margin_ns;

	(void)parent;
	if (!(call->user & MARK_CANDIDATE) || !luge_call_is_whole(call))
		return;
	/* The file of a live process can have changed since the first walk. */
	LUGE_RESERVE(&slowest->candidates, (size_t)call->function + 1);
	candidates = &slowest->candidates.items[call->function];
	typical = &candidates->typical;
	margin_ns = candidates->median_ns / (100 / LUGE_TYPICAL_PERCENT);
	if (!typical->root || call->duration_ns < candidates->median_ns - margin_ns ||
	    call->duration_ns > candidates->median_ns + margin_ns)
		return;
	/* A hash, because a fixed stride could fall into step with the program's own cycle. */
	if (typical->calls &&
	    luge_hash(serial, 32) % (candidates->durations.count / SAMPLED_CALLS + 1))
		return;
	luge_check_alloc(luge_map_insert(&slowest->typical_calls, serial));
	typical->calls++;
	typical->duration_ns += call->duration_ns;
}

static void finish_sampling(struct luge_slowest *slowest)
{
	for (size_t i = 0; i < slowest->candidates.capacity; i++) {
		struct luge_typical *typical = &slowest->candidates.items[i].typical;

		if (typical->calls)
			typical->duration_ns /= typical->calls;
	}
}

static void note_callers(luge_call_path *callers, const struct luge_call *call)
{
	LUGE_RESERVE(callers, call->depth);
	callers->count = call->depth;
	while ((call = luge_call_parent(call)))
		callers->items[call->depth] = call->function;
}

static void enter_nodes(struct luge_visitor *visitor, struct luge_call *call,
			struct luge_call *parent)
{
	struct luge_slowest *slowest = slowest_of(visitor);
	struct luge_breakdowns *breakdowns = &slowest->breakdowns;
	uint64_t serial = take_serial(slowest, call);
	const uint32_t *index = serial ? luge_map_find(&slowest->slow_indexes, serial) : NULL;
	union nodes nodes = {parent ? parent->user : 0};

	if (nodes.slow) {
		nodes.slow = luge_breakdowns_enter(breakdowns, nodes.slow, call->function);
	} else if (index) {
		struct luge_slow_call *slow = &slowest->calls.items[*index];

		nodes.slow = slow->root;
		note_callers(&slow->callers, call);
	}
	if (nodes.typical)
		nodes.typical = luge_breakdowns_enter(breakdowns, nodes.typical, call->function);
	else if (serial && call->function < slowest->candidates.capacity &&
		 luge_map_find(&slowest->typical_calls, serial))
		nodes.typical = slowest->candidates.items[call->function].typical.root;
	call->user = nodes.user;
}

static int root_in_call(const void *root, const void *slow)
{
	uint32_t a = *(const uint32_t *)root, b = ((const struct luge_slow_call *)slow)->root;

	return (a > b) - (a < b);
}

/* The roots were added in the order of the calls. */
static void keep_values(struct luge_slowest *slowest, uint32_t node, const struct luge_call *call)
{
	struct luge_slow_call *slow = bsearch(&node, slowest->calls.items, slowest->calls.count,
					      sizeof(*slow), root_in_call);

	if (slow)
		slow->values = luge_values_of(slowest->triggers.recording, slow->trace, call,
					      LUGE_VALUES_AT_ENTRY | LUGE_VALUES_AT_EXIT);
}

static void leave_nodes(struct luge_visitor *visitor, struct luge_call *call,
			struct luge_call *parent)
{
	struct luge_breakdowns *breakdowns = &slowest_of(visitor)->breakdowns;
	union nodes nodes = {call->user};

	if (nodes.slow && call->capture && !(parent && (union nodes){parent->user}.slow))
		keep_values(slowest_of(visitor), nodes.slow, call);
	if (nodes.slow)
		luge_breakdowns_leave(breakdowns, nodes.slow, call);
	if (nodes.typical)
		luge_breakdowns_leave(breakdowns, nodes.typical, call);
}

static struct luge_visitor *begin_stage(struct luge_slowest *slowest, enum stage stage)
{
	static const struct luge_visitor visitors[] = {
		[STAGE_RANK] = {.thread_begin = begin_thread, .enter = mark, .leave = rank},
		[STAGE_RANK_AGAIN] = {.thread_begin = begin_thread, .enter = mark, .leave = rank},
		[STAGE_SAMPLE] = {.enter = mark, .leave = sample},
		[STAGE_BREAK_DOWN] = {.enter = enter_nodes, .leave = leave_nodes},
	};

	slowest->stage = stage;
	slowest->serial = 0;
	slowest->visitor = visitors[stage];
	return &slowest->visitor;
}

struct luge_visitor *luge_slowest_next_walk(struct luge_slowest *slowest)
{
	switch (slowest->stage) {
	case STAGE_NEW:
		return begin_stage(slowest, STAGE_RANK);
	case STAGE_RANK:
	case STAGE_RANK_AGAIN:
		if (slowest->stage == STAGE_RANK &&
		    ((slowest->partial_calls && slowest->nested_calls) ||
		     has_partial_trigger(slowest))) {
			forget_ranking(slowest);
			return begin_stage(slowest, STAGE_RANK_AGAIN);
		}
		finish_ranking(slowest);
		return slowest->calls.count ? begin_stage(slowest, STAGE_SAMPLE) : NULL;
	case STAGE_SAMPLE:
		finish_sampling(slowest);
		return begin_stage(slowest, STAGE_BREAK_DOWN);
	default:
		luge_breakdowns_finish(&slowest->breakdowns);
		return NULL;
	}
}

void luge_slowest_init(struct luge_slowest *slowest, struct luge_recording *recording,
		       uint64_t limit, bool (*is_wanted)(void *context, uint32_t function),
		       void *context)
{
	*slowest = (struct luge_slowest){.limit = limit,
					 .is_wanted = is_wanted,
					 .context = context,
					 .triggers.recording = recording,
					 .partial_serials.allocator = &luge_libc_allocator,
					 .slow_indexes.allocator = &luge_libc_allocator,
					 .typical_calls.allocator = &luge_libc_allocator};
	luge_breakdowns_init(&slowest->breakdowns);
}

void luge_slowest_release(struct luge_slowest *slowest)
{
	for (size_t i = 0; i < slowest->calls.count; i++) {
		free(slowest->calls.items[i].callers.items);
		luge_values_release(&slowest->calls.items[i].values);
	}
	forget_ranking(slowest);
	free(slowest->calls.items);
	free(slowest->candidates.items);
	free(slowest->triggers.all.items);
	luge_map_release(&slowest->partial_serials);
	luge_map_release(&slowest->slow_indexes);
	luge_map_release(&slowest->typical_calls);
	luge_breakdowns_release(&slowest->breakdowns);
}
