#include "results.h"

#include <stdlib.h>

#include "lib/analysis/last_calls.h"
#include "lib/analysis/slowest.h"
#include "lib/analysis/thread_profiles.h"
#include "lib/reader/walk.h"
#include "random_recording.h"
#include "unit.h"

enum {
	FACTS_MAX = 1 << 14,
	THREADS = RANDOM_RECORDING_THREADS_MAX,
	GROUPS = RANDOM_RECORDING_FUNCTIONS + 1,
};

#define NOTE(facts, value) note(facts, #value, value)

static void note(struct facts *facts, const char *name, uint64_t value)
{
	assert_true(facts->count < FACTS_MAX);
	facts->items[facts->count++] = (struct fact){name, value};
}

void results_clear(struct results *results)
{
	if (!results->basics.items) {
		results->basics.items = luge_xcalloc(FACTS_MAX, sizeof(struct fact));
		results->details.items = luge_xcalloc(FACTS_MAX, sizeof(struct fact));
	}
	results->basics.count = results->details.count = 0;
}

void assert_same_facts(const struct facts *a, const struct facts *b, const char *what)
{
	for (size_t i = 0; i < LUGE_MIN(a->count, b->count); i++)
		assert_that(a->items[i].value == b->items[i].value,
			    "%s: fact %zu, %s, is %llu and %llu", what, i, a->items[i].name,
			    (unsigned long long)a->items[i].value,
			    (unsigned long long)b->items[i].value);
	assert_that(a->count == b->count, "%s: %zu facts and %zu", what, a->count, b->count);
}

static void note_digest(struct results *results, const struct luge_digest *digest, bool has_sums)
{
	NOTE(&results->basics, digest->index);
	NOTE(&results->basics, digest->min_ns);
	NOTE(&results->basics, digest->max_ns);
	NOTE(&results->details, digest->p50_ns);
	NOTE(&results->details, digest->p90_ns);
	NOTE(&results->details, digest->p99_ns);
	if (!has_sums)
		return;
	NOTE(&results->basics, digest->calls);
	NOTE(&results->basics, digest->self_ns);
	NOTE(&results->basics, digest->self_wait.runnable_ns);
	NOTE(&results->basics, digest->self_wait.blocked_ns);
	NOTE(&results->basics, digest->is_lower_bound);
	NOTE(&results->basics, digest->total_ns);
	NOTE(&results->details, digest->tracer_ps);
}

/* An index depends on the order of the calls, so the sum of a hash of each path stands for them. */
static void note_tree(struct facts *basics, struct facts *details, const struct luge_tree *tree)
{
	uint64_t hash_of_paths = 0, hash_of_costs = 0;

	for (size_t i = LUGE_TREE_ROOT + 1; i < tree->nodes.count; i++) {
		const struct luge_tree_node *node = &tree->nodes.items[i];
		const uint64_t figures[] = {node->calls,
					    node->total_ns,
					    node->self_ns,
					    node->self_wait.runnable_ns,
					    node->self_wait.blocked_ns,
					    node->is_lower_bound};
		uint64_t hash = luge_hash_bytes(0, figures, sizeof(figures));

		for (; node != tree->nodes.items; node = &tree->nodes.items[node->parent])
			hash = luge_hash_bytes(hash, &node->function, sizeof(node->function));
		hash_of_paths += hash;
		hash_of_costs += hash * tree->nodes.items[i].tracer_ps;
	}
	NOTE(basics, hash_of_paths);
	NOTE(details, hash_of_costs);
}

static void note_call(struct facts *facts, const struct luge_call *call)
{
	NOTE(facts, call->function);
	NOTE(facts, call->start_ns);
	NOTE(facts, call->duration_ns);
	NOTE(facts, call->self_ns);
	NOTE(facts, call->end);
}

static int analyse_groups(struct results *results, struct luge_reading *reading,
			  enum luge_grouping grouping)
{
	struct luge_flat_profile profile = {.grouping = grouping};
	luge_digests digests = {0};
	int error = luge_flat_profile_read(&profile, reading, NULL);

	if (!error)
		error = luge_flat_profile_digest(&profile, &digests);
	for (size_t i = 0; i < digests.count; i++)
		note_digest(results, &digests.items[i], grouping != LUGE_GROUP_TOGETHER);
	NOTE(&results->details, reading->findings.totals.threads);
	NOTE(&results->details, reading->findings.totals.calls);
	NOTE(&results->details, reading->findings.totals.paused_ns);
	NOTE(&results->details, reading->findings.totals.unmeasured_ns);
	NOTE(&results->details, reading->findings.totals.indexed_paused_ns);
	free(digests.items);
	luge_flat_profile_release(&profile);
	return error;
}

static void note_by_index(struct results *results, const luge_digests *digests)
{
	for (uint32_t index = 0; index < GROUPS; index++) {
		for (size_t i = 0; i < digests->count; i++) {
			if (digests->items[i].index == index)
				note_digest(results, &digests->items[i], true);
		}
	}
}

static int analyse_threads(struct results *results, struct luge_reading *reading)
{
	struct luge_thread_profiles profiles = {.keeps_total = true};
	int error = luge_thread_profiles_read(&profiles, reading, NULL);

	for (uint32_t serial = 1; serial <= THREADS; serial++) {
		for (size_t t = 0; t < profiles.threads.count; t++) {
			const struct luge_thread_profile *own = &profiles.threads.items[t];

			if (own->thread->serial == serial)
				note_by_index(results, &own->functions);
		}
	}
	for (size_t i = 0; i < profiles.total.groups.count; i++)
		NOTE(&results->details, profiles.total.groups.items[i].total_ns);
	luge_thread_profiles_release(&profiles);
	return error;
}

static int analyse_tree(struct results *results, struct luge_reading *reading)
{
	struct luge_tree tree = {0};
	int error = luge_tree_read(&tree, reading, false);

	note_tree(&results->basics, &results->details, &tree);
	luge_tree_release(&tree);
	return error;
}

static void note_slow_call(struct facts *details, const struct luge_slow_call *slow)
{
	const struct luge_capture *capture = slow->call.capture;

	note_call(details, &slow->call);
	NOTE(details, capture && capture->argument_count ? capture->arguments[0] : 0);
	NOTE(details, capture && capture->has_result ? capture->result : 0);
	for (size_t i = 0; i < slow->breakdown->callers.count; i++)
		NOTE(details, slow->breakdown->callers.items[i]);
	note_tree(details, details, &slow->breakdown->tree);
	NOTE(details, slow->sequel_ns);
	NOTE(details, luge_stalls_wait(&slow->breakdown->stalls).runnable_ns);
	NOTE(details, luge_stalls_wait(&slow->breakdown->stalls).blocked_ns);
	NOTE(details, slow->typical->calls);
	NOTE(details, slow->typical->duration_ns);
	if (slow->typical->calls)
		note_tree(details, details, &slow->typical->breakdown->tree);
}

static int analyse_slowest(struct results *results, struct luge_reading *reading)
{
	struct luge_slowest slowest = {0};
	struct luge_name_filter wanted;
	int error;

	luge_name_filter_init(&wanted, &luge_libc_allocator);
	error = luge_name_filter_add_list(&wanted, LUGE_FILTER_ONLY, SLOWEST_FUNCTION);
	if (!error)
		error = luge_slowest_read(&slowest, reading,
					  &(struct luge_query){.wanted = &wanted}, SLOWEST_COUNT);
	for (size_t i = 0; i < slowest.calls.count && !error; i++) {
		NOTE(&results->basics, slowest.calls.items[i].call.duration_ns);
		note_slow_call(&results->details, &slowest.calls.items[i]);
	}
	NOTE(&results->details, slowest.ranking.whole_calls);
	NOTE(&results->details, slowest.ranking.nested_calls);
	NOTE(&results->details, slowest.ranking.partial_calls);
	luge_slowest_release(&slowest);
	luge_name_filter_release(&wanted);
	return error;
}

/* The calls of a walk: by thread, in the order in which they are entered. */
struct call_list {
	struct luge_visitor visitor;
	struct listed_call {
		struct luge_call call;
		const struct listed_call *parent;
	} calls[THREADS][RANDOM_RECORDING_CALLS_MAX];
	size_t counts[THREADS];
};

static struct call_list list;

static void list_enter(struct luge_visitor *visitor, struct luge_call *call,
		       struct luge_call *parent)
{
	size_t thread = call->thread->serial - 1;

	(void)visitor;
	assert_true(list.counts[thread] < RANDOM_RECORDING_CALLS_MAX);
	call->user = list.counts[thread]++;
	list.calls[thread][call->user].parent = parent ? &list.calls[thread][parent->user] : NULL;
}

static void list_leave(struct luge_visitor *visitor, struct luge_call *call,
		       struct luge_call *parent)
{
	(void)visitor;
	(void)parent;
	assert_true(luge_wait_ns(call->waited.self) <= call->self_ns);
	list.calls[call->thread->serial - 1][call->user].call = *call;
}

static int list_calls(struct luge_reading *reading, const luge_stretches *stretches)
{
	list.visitor = (struct luge_visitor){.enter = list_enter, .leave = list_leave};
	memset(list.counts, 0, sizeof(list.counts));
	return luge_walk(reading, stretches, &list.visitor);
}

static int analyse_last(struct results *results, struct luge_reading *reading)
{
	struct luge_last_calls last;
	int error = luge_last_calls_find(&last, reading, LAST_COUNT);

	if (!error)
		error = list_calls(reading, &last.stretches);
	for (size_t s = 0; s < last.stretches.count && !error; s++) {
		size_t thread = last.stretches.items[s].thread->serial - 1;
		uint64_t count = 0;

		for (size_t i = 0; i < list.counts[thread]; i++) {
			const struct luge_call *call = &list.calls[thread][i].call;

			if (call->position >= last.starts[s].position &&
			    count++ >= last.starts[s].calls_to_skip)
				note_call(&results->basics, call);
		}
	}
	luge_last_calls_release(&last);
	return error;
}

int results_of_analysis(struct results *results, struct luge_reading *reading, enum subject subject)
{
	results_clear(results);
	switch (subject) {
	case SUBJECT_FUNCTIONS:
		return analyse_groups(results, reading, LUGE_GROUP_BY_FUNCTION);
	case SUBJECT_CALLERS:
		return analyse_groups(results, reading, LUGE_GROUP_BY_CALLER);
	case SUBJECT_TOGETHER:
		return analyse_groups(results, reading, LUGE_GROUP_TOGETHER);
	case SUBJECT_THREADS:
		return analyse_threads(results, reading);
	case SUBJECT_TREE:
		return analyse_tree(results, reading);
	case SUBJECT_SLOWEST:
		return analyse_slowest(results, reading);
	default:
		return analyse_last(results, reading);
	}
}

/* Whether one of its callers, direct or not, is of the same function, and perhaps whole. */
static bool is_recursive(const struct listed_call *listed, bool must_be_whole)
{
	for (const struct listed_call *below = listed->parent; below; below = below->parent) {
		if (below->call.function == listed->call.function &&
		    (!must_be_whole || luge_end_is_whole(below->call.end)))
			return true;
	}
	return false;
}

static void add_to_digest(struct luge_digest *digest, const struct listed_call *listed)
{
	uint64_t duration_ns = listed->call.duration_ns;

	digest->calls += listed->call.entered;
	digest->self_ns += listed->call.self_ns;
	luge_wait_add(&digest->self_wait, listed->call.waited.self);
	digest->is_lower_bound |= listed->call.end == LUGE_END_TAIL_OUT;
	digest->total_ns += is_recursive(listed, false) ? 0 : duration_ns;
	if (!luge_end_is_whole(listed->call.end))
		return;
	digest->min_ns = digest->has_extremes ? LUGE_MIN(digest->min_ns, duration_ns) : duration_ns;
	digest->max_ns = LUGE_MAX(digest->max_ns, duration_ns);
	digest->has_extremes = true;
}

static void work_out_groups(struct results *results, size_t first_thread, size_t end_thread,
			    enum luge_grouping grouping)
{
	struct luge_digest digests[GROUPS] = {0};
	bool is_seen[GROUPS] = {0};

	for (size_t t = first_thread; t < end_thread; t++) {
		for (size_t i = 0; i < list.counts[t]; i++) {
			const struct listed_call *listed = &list.calls[t][i];
			uint32_t index = 0;

			if (grouping == LUGE_GROUP_BY_FUNCTION)
				index = listed->call.function;
			else if (grouping == LUGE_GROUP_BY_CALLER && listed->parent)
				index = listed->parent->call.function + 1;
			is_seen[index] = true;
			digests[index].index = index;
			add_to_digest(&digests[index], listed);
		}
	}
	for (size_t i = 0; i < GROUPS; i++) {
		if (is_seen[i])
			note_digest(results, &digests[i], grouping != LUGE_GROUP_TOGETHER);
	}
}

static void work_out_tree(struct results *results)
{
	static uint32_t nodes[RANDOM_RECORDING_CALLS_MAX];
	struct luge_tree tree = {0};

	for (size_t t = 0; t < THREADS; t++) {
		for (size_t i = 0; i < list.counts[t]; i++) {
			const struct listed_call *listed = &list.calls[t][i];
			uint32_t parent = listed->parent ? nodes[listed->parent - list.calls[t]]
							 : LUGE_TREE_ROOT;

			nodes[i] = luge_tree_find(&tree, parent, listed->call.function);
			if (!nodes[i])
				nodes[i] = luge_tree_add(&tree, parent, listed->call.function);
			tree.nodes.items[nodes[i]].calls += listed->call.entered;
			tree.nodes.items[nodes[i]].total_ns += listed->call.duration_ns;
			tree.nodes.items[nodes[i]].self_ns += listed->call.self_ns;
			luge_wait_add(&tree.nodes.items[nodes[i]].self_wait,
				      listed->call.waited.self);
			tree.nodes.items[nodes[i]].is_lower_bound |=
				listed->call.end == LUGE_END_TAIL_OUT;
		}
	}
	note_tree(&results->basics, &results->details, &tree);
	luge_tree_release(&tree);
}

static int slowest_first(const void *left, const void *right)
{
	const struct fact *a = left, *b = right;

	return (a->value < b->value) - (a->value > b->value);
}

static void work_out_slowest(struct facts *durations, const struct luge_recording *recording)
{
	for (size_t t = 0; t < THREADS; t++) {
		for (size_t i = 0; i < list.counts[t]; i++) {
			const struct luge_call *call = &list.calls[t][i].call;

			if (!strcmp(recording->functions.items[call->function].name,
				    SLOWEST_FUNCTION) &&
			    luge_end_is_whole(call->end) && !is_recursive(&list.calls[t][i], true))
				NOTE(durations, call->duration_ns);
		}
	}
	qsort(durations->items, durations->count, sizeof(*durations->items), slowest_first);
	durations->count = LUGE_MIN(durations->count, SLOWEST_COUNT);
}

void results_of_walk(struct results results[SUBJECT_COUNT], struct luge_reading *reading)
{
	assert_int_equal(list_calls(reading, NULL), 0);
	for (size_t i = 0; i < SUBJECT_COUNT; i++)
		results_clear(&results[i]);
	work_out_groups(&results[SUBJECT_FUNCTIONS], 0, THREADS, LUGE_GROUP_BY_FUNCTION);
	work_out_groups(&results[SUBJECT_CALLERS], 0, THREADS, LUGE_GROUP_BY_CALLER);
	work_out_groups(&results[SUBJECT_TOGETHER], 0, THREADS, LUGE_GROUP_TOGETHER);
	work_out_tree(&results[SUBJECT_TREE]);
	work_out_slowest(&results[SUBJECT_SLOWEST].basics, reading->recording);
	for (size_t t = 0; t < THREADS; t++) {
		size_t count = list.counts[t];

		work_out_groups(&results[SUBJECT_THREADS], t, t + 1, LUGE_GROUP_BY_FUNCTION);
		for (size_t i = count - LUGE_MIN(count, LAST_COUNT); i < count; i++)
			note_call(&results[SUBJECT_LAST].basics, &list.calls[t][i].call);
	}
}
