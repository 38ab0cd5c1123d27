#include "lib/analysis/distortion.h"

#include <stdlib.h>

#include "lib/util/alloc.h"

/* A cost under either of these is harmless. */
#define HIGH_SHARE 0.1
#define HIGH_NS 10e6
/* With no better clock left to advise, the bare share must be larger to be worth a warning. */
#define HIGH_SAMPLED_SHARE 0.4
/* From here on, what is left for the program is within the estimate's error. */
#define DOMINANT_SHARE 0.5
/* A change is material if this part of all time moves to other functions; */
#define MOVED_SHARE 0.15
/* or if a function with this part of it is ranked below one that it exceeds by this factor. */
#define LEADING_SHARE 0.1
#define OVERTAKING_FACTOR 1.5
/* A culprit has this part of the calls, and its own events are this part of its self time. */
#define CULPRIT_CALLS_SHARE 0.05
#define CULPRIT_TRACER_SHARE 0.4

/* Of one function's self time. */
struct cost {
	uint32_t function;
	double calls;
	double measured_ns;
	double tracer_ns;
};

typedef LUGE_ARRAY(struct cost) costs;

static double own_ns(const struct cost *cost)
{
	return cost->measured_ns - cost->tracer_ns;
}

static int descending(double a, double b)
{
	return (a < b) - (a > b);
}

static int by_measured_time(const void *left, const void *right)
{
	return descending(((const struct cost *)left)->measured_ns,
			  ((const struct cost *)right)->measured_ns);
}

static int by_calls(const void *left, const void *right)
{
	return descending(((const struct cost *)left)->calls, ((const struct cost *)right)->calls);
}

static bool changes_ranking(costs *all, const struct cost *sum)
{
	double moved_share = 0, least_above_ns = own_ns(sum);

	qsort(all->items, all->count, sizeof(*all->items), by_measured_time);
	for (const struct cost *cost = all->items; cost < all->items + all->count; cost++) {
		double own_share = own_ns(cost) / own_ns(sum);

		if (own_share >= LEADING_SHARE && own_ns(cost) > OVERTAKING_FACTOR * least_above_ns)
			return true;
		least_above_ns = LUGE_MIN(least_above_ns, own_ns(cost));
		moved_share += LUGE_MAX(own_share - cost->measured_ns / sum->measured_ns, 0.0);
	}
	return moved_share >= MOVED_SHARE;
}

static void find_culprits(struct luge_distortion *distortion, costs *all, const struct cost *sum)
{
	double event_ns = sum->tracer_ns / (2 * LUGE_MAX(sum->calls, 1.0));

	qsort(all->items, all->count, sizeof(*all->items), by_calls);
	for (size_t i = 0; i < all->count && distortion->culprit_count < LUGE_CULPRITS_MAX; i++) {
		const struct cost *cost = &all->items[i];

		if (cost->calls >= CULPRIT_CALLS_SHARE * sum->calls &&
		    cost->calls * event_ns >= CULPRIT_TRACER_SHARE * cost->measured_ns)
			distortion->culprits[distortion->culprit_count++] = cost->function;
	}
}

/* Frees the items. */
static struct luge_distortion judge(costs all)
{
	struct luge_distortion distortion = {0};
	struct cost sum = {0};

	for (size_t i = 0; i < all.count; i++) {
		struct cost *cost = &all.items[i];

		cost->tracer_ns = LUGE_MIN(LUGE_MAX(cost->tracer_ns, 0.0), cost->measured_ns);
		sum.calls += cost->calls;
		sum.measured_ns += cost->measured_ns;
		sum.tracer_ns += cost->tracer_ns;
	}
	if (all.count > 1 && sum.tracer_ns >= LUGE_MAX(HIGH_NS, HIGH_SHARE * sum.measured_ns) &&
	    (sum.tracer_ns >= DOMINANT_SHARE * sum.measured_ns || changes_ranking(&all, &sum))) {
		distortion.share = sum.tracer_ns / sum.measured_ns;
		find_culprits(&distortion, &all, &sum);
	}
	free(all.items);
	return distortion;
}

struct luge_distortion luge_distortion_of_profile(const struct luge_flat_profile *profile,
						  enum luge_time time)
{
	costs all = {0};

	for (uint32_t i = 0; i < profile->groups.count; i++) {
		const struct luge_figures *figures = &profile->groups.items[i];

		if (figures->seen)
			*LUGE_PUSH(&all) = (struct cost){
				i, (double)figures->calls,
				(double)luge_time_part(figures->self_ns, figures->self_wait, time),
				(double)(int64_t)figures->self_tracer_ps / LUGE_PS_PER_NS};
	}
	return judge(all);
}

static struct cost *cost_of(costs *all, uint32_t function)
{
	while (all->count <= function) {
		struct cost cost = {.function = (uint32_t)all->count};

		*LUGE_PUSH(all) = cost;
	}
	return &all->items[function];
}

struct luge_distortion luge_distortion_of_tree(const struct luge_tree *tree, enum luge_time time)
{
	costs all = {0};

	for (size_t i = LUGE_TREE_ROOT + 1; i < tree->nodes.count; i++) {
		const struct luge_tree_node *node = &tree->nodes.items[i];
		struct cost *cost = cost_of(&all, node->function);
		double tracer_ns = (double)node->tracer_ps / LUGE_PS_PER_NS;

		cost->calls += (double)node->calls;
		cost->measured_ns += (double)luge_time_part(node->self_ns, node->self_wait, time);
		cost->tracer_ns += tracer_ns;
		if (node->parent != LUGE_TREE_ROOT)
			cost_of(&all, tree->nodes.items[node->parent].function)->tracer_ns -=
				tracer_ns;
	}
	return judge(all);
}

struct luge_distortion luge_distortion_of_run(const struct luge_overhead *overhead, bool is_sampled)
{
	double share = luge_overhead_share(overhead);
	bool is_high = share >= (is_sampled ? HIGH_SAMPLED_SHARE : HIGH_SHARE) &&
		       overhead->added_ns >= HIGH_NS;

	return (struct luge_distortion){.share = is_high ? share : 0};
}
