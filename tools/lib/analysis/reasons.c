#include "lib/analysis/reasons.h"

#include <stdlib.h>

struct comparison {
	luge_reasons *reasons;
	const struct luge_recording *recording;
	const struct luge_breakdown *slow;
	const struct luge_breakdown *typical;
	double typical_weight; /* turns the sums of the typical calls into means */
	double least_excess_ns;
	bool has_waits;
};

static double excess_of(const struct luge_reason *reason)
{
	return (double)reason->time_ns - reason->typical_ns;
}

static int offer(struct comparison *comparison, struct luge_reason reason)
{
	return excess_of(&reason) < comparison->least_excess_ns
		       ? 0
		       : LUGE_APPEND(comparison->reasons, reason);
}

static void add_running_times(double *by_function, const struct luge_breakdown *breakdown,
			      double weight)
{
	const struct luge_tree_node *nodes = breakdown->tree.nodes.items;
	const struct luge_stall *stalls = breakdown->stalls.list.items;

	for (size_t i = LUGE_TREE_ROOT + 1; i < breakdown->tree.nodes.count; i++)
		by_function[nodes[i].function] += weight * (double)nodes[i].self_ns;
	for (size_t i = 0; i < breakdown->stalls.list.count; i++)
		by_function[stalls[i].function] -= weight * (double)luge_wait_ns(stalls[i].wait);
}

static int offer_running(struct comparison *comparison)
{
	const struct luge_tree *tree = &comparison->slow->tree;
	struct luge_reason reason = {
		.kind = LUGE_REASON_RUNNING,
		.time_ns = luge_breakdown_running_ns(comparison->slow),
		.typical_ns = comparison->typical_weight *
			      (double)luge_breakdown_running_ns(comparison->typical),
		.function = LUGE_NO_FUNCTION,
	};
	double *excesses = calloc(comparison->recording->functions.count, sizeof(*excesses));
	double most_ns = excess_of(&reason) / 2;

	if (!excesses)
		return -ENOMEM;
	add_running_times(excesses, comparison->slow, 1);
	add_running_times(excesses, comparison->typical, -comparison->typical_weight);
	for (size_t i = LUGE_TREE_ROOT + 1; i < tree->nodes.count; i++) {
		if (excesses[tree->nodes.items[i].function] > most_ns) {
			reason.function = tree->nodes.items[i].function;
			most_ns = excesses[reason.function];
		}
	}
	free(excesses);
	return offer(comparison, reason);
}

static bool was_runnable_longer(const struct luge_stall *a, const struct luge_stall *b)
{
	if (a->wait.runnable_ns != b->wait.runnable_ns)
		return a->wait.runnable_ns > b->wait.runnable_ns;
	return a->longest.start_ns < b->longest.start_ns;
}

/* Preemption strikes anywhere, so all of it is one reason. */
static int offer_runnable(struct comparison *comparison)
{
	const struct luge_stalls *stalls = &comparison->slow->stalls;
	struct luge_reason reason = {
		.kind = LUGE_REASON_RUNNABLE,
		.time_ns = luge_stalls_wait(stalls).runnable_ns,
		.typical_ns = comparison->typical_weight *
			      (double)luge_stalls_wait(&comparison->typical->stalls).runnable_ns,
		.function = LUGE_NO_FUNCTION,
	};

	for (size_t i = 0; i < stalls->list.count; i++) {
		if (!reason.stall || was_runnable_longer(&stalls->list.items[i], reason.stall))
			reason.stall = &stalls->list.items[i];
	}
	if (reason.stall && reason.stall->wait.runnable_ns > reason.time_ns / 2)
		reason.function = reason.stall->function;
	return offer(comparison, reason);
}

static enum luge_reason_kind kind_of_blocking(const struct luge_libcall *libcall)
{
	if (!libcall)
		return LUGE_REASON_BLOCKED;
	if (libcall >= &luge_libcalls[LUGE_LIBCALL_sleep] &&
	    libcall <= &luge_libcalls[LUGE_LIBCALL_thrd_sleep])
		return LUGE_REASON_SLEEP;
	return luge_libcall_takes_lock(libcall) ? LUGE_REASON_LOCK : LUGE_REASON_LIBCALL;
}

static uint64_t blocked_ns(const struct comparison *comparison, const struct luge_stall *stall)
{
	if (!stall)
		return 0;
	return comparison->has_waits ? stall->wait.blocked_ns : stall->self_ns;
}

static int offer_blocked(struct comparison *comparison, const struct luge_stall *stall)
{
	const struct luge_libcall *libcall =
		comparison->recording->functions.items[stall->function].libcall;
	const struct luge_stall *usual = luge_stalls_find(&comparison->typical->stalls, stall);

	if (!comparison->has_waits && !(libcall && libcall->blocks))
		return 0;
	return offer(comparison, (struct luge_reason){
					 .kind = kind_of_blocking(libcall),
					 .time_ns = blocked_ns(comparison, stall),
					 .typical_ns = comparison->typical_weight *
						       (double)blocked_ns(comparison, usual),
					 .function = stall->function,
					 .stall = stall,
				 });
}

static int by_excess(const void *left, const void *right)
{
	const struct luge_reason *a = left, *b = right;

	if (excess_of(a) != excess_of(b))
		return excess_of(a) > excess_of(b) ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->stall->longest.start_ns > b->stall->longest.start_ns) -
	       (a->stall->longest.start_ns < b->stall->longest.start_ns);
}

int luge_reasons_find(luge_reasons *reasons, const struct luge_recording *recording,
		      const struct luge_breakdown *breakdown, const struct luge_typical *typical,
		      bool has_waits)
{
	static const struct luge_breakdown none;
	double excess_ns =
		(double)luge_breakdown_total_ns(breakdown) - (double)typical->duration_ns;
	struct comparison comparison = {
		.reasons = reasons,
		.recording = recording,
		.slow = breakdown,
		.typical = typical->calls ? typical->breakdown : &none,
		.typical_weight = typical->calls ? 1 / (double)typical->calls : 0,
		.least_excess_ns = excess_ns * LUGE_CAUSE_MIN_PERCENT / 100,
		.has_waits = has_waits,
	};
	int error = 0;

	if (excess_ns <= 0)
		return 0;
	if (has_waits && (offer_running(&comparison) < 0 || offer_runnable(&comparison) < 0))
		return -ENOMEM;
	for (size_t i = 0; i < breakdown->stalls.list.count && !error; i++)
		error = offer_blocked(&comparison, &breakdown->stalls.list.items[i]);
	if (reasons->count)
		qsort(reasons->items, reasons->count, sizeof(*reasons->items), by_excess);
	return error;
}
