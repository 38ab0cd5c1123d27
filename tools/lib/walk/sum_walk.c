#include "lib/walk/sum_walk.h"

#include <stdlib.h>

#include "lib/trace/profile_merge.h"

/* One for each of the profile's paths. Its links are among those that the selection keeps. */
struct node {
	struct luge_call_sum sum;
	struct luge_function_info *info;
	uint32_t holder; /* itself if it is kept, or else its nearest caller that is */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint64_t levels;      /* how many kept calls lead to it, with its own */
	uint64_t calls_below; /* whether they are kept or not */
};

static struct luge_call_sum sum_of(const struct luge_tracefile *trace, const struct luge_path *path,
				   const struct luge_function_info *info)
{
	struct luge_call_sum sum = {.function = info->function,
				    .is_placed = path->parent != LUGE_PATH_UNPLACED,
				    .calls = path->calls,
				    .has_extremes = luge_path_has_whole_call(path)};

	if (sum.is_placed)
		sum.self_ns = sum.total_ns = luge_tracefile_span_ns(trace, path->total_ticks);
	if (sum.has_extremes) {
		sum.min_ns = luge_tracefile_span_ns(trace, path->min_ticks);
		sum.max_ns = luge_tracefile_span_ns(trace, path->max_ticks);
	}
	return sum;
}

static void keep(struct node *nodes, uint32_t index, uint32_t parent)
{
	struct node *node = &nodes[index];
	struct node *caller = &nodes[parent];

	node->holder = index;
	node->parent = parent;
	node->sum.depth = (uint32_t)caller->levels;
	node->levels = caller->levels + 1;
	node->next_sibling = caller->first_child;
	caller->first_child = index;
	caller->sum.self_ns -= LUGE_MIN(caller->sum.self_ns, node->sum.total_ns);
}

/* How deep an unplaced call was is not known, so any limit on depth leaves it out. */
static void select_paths(struct walker *walker, struct node *nodes)
{
	const struct luge_profile *profile = &walker->trace->profile;
	uint64_t max_depth = walker->selection.max_depth;
	bool has_tree = luge_tracefile_level(walker->trace) == LUGE_DATA_PATHS;

	for (uint32_t i = LUGE_PATH_FIRST; i < profile->path_count; i++) {
		const struct luge_path *path = &profile->paths[i];
		struct node *node = &nodes[i];

		node->info = luge_function_info_of(walker->infos, path->function);
		node->holder = nodes[path->parent].holder;
		if (!node->info->selected)
			continue;
		node->sum = sum_of(walker->trace, path, node->info);
		if (has_tree && !node->sum.is_placed)
			walker->totals.unplaced_calls += path->calls;
		if (node->sum.is_placed ? nodes[node->holder].levels < max_depth
					: max_depth == UINT64_MAX)
			keep(nodes, i, node->holder);
		else
			node->info->is_partly_hidden |= node->sum.has_extremes;
	}
}

static void estimate_tracer_time(const struct luge_tracefile *trace, struct node *nodes)
{
	for (size_t i = trace->profile.path_count; i-- > LUGE_PATH_FIRST;) {
		const struct luge_path *path = &trace->profile.paths[i];

		nodes[path->parent].calls_below += path->calls + nodes[i].calls_below;
		if (nodes[i].sum.is_placed)
			nodes[i].sum.tracer_ps =
				luge_tracer_ps(trace, path->calls, nodes[i].calls_below);
	}
}

static void visit(struct walker *walker, struct node *nodes, struct node *node)
{
	node->sum.outermost = !node->info->open_on_own_stack++;
	node->sum.has_durations = !node->info->is_partly_hidden;
	walker->totals.calls += node->sum.calls;
	if (walker->visitor->sum)
		walker->visitor->sum(walker->visitor, &node->sum,
				     node->parent ? &nodes[node->parent].sum : NULL);
}

/* Returns the next node to visit, or the root at the end. */
static uint32_t step(struct node *nodes, uint32_t index)
{
	if (nodes[index].first_child)
		return nodes[index].first_child;
	for (; index; index = nodes[index].parent) {
		nodes[index].info->open_on_own_stack--;
		if (nodes[index].next_sibling)
			return nodes[index].next_sibling;
	}
	return LUGE_PATH_ROOT;
}

static void visit_buckets(struct walker *walker)
{
	const struct luge_profile *profile = &walker->trace->profile;
	struct luge_bucket bucket;

	for (size_t cursor = 0; luge_histograms_next(&profile->histograms, &cursor, &bucket);) {
		const struct luge_function_info *info =
			luge_function_info_of(walker->infos, bucket.function);

		if (info->selected && !info->is_partly_hidden)
			walker->visitor->durations(
				walker->visitor, info->function,
				luge_tracefile_span_ns(walker->trace,
						       luge_histogram_middle(bucket.number)),
				bucket.count);
	}
}

void luge_walker_visit_sums(struct walker *walker)
{
	const struct luge_profile *profile = &walker->trace->profile;
	struct node *nodes = luge_xcalloc(profile->path_count, sizeof(*nodes));

	select_paths(walker, nodes);
	estimate_tracer_time(walker->trace, nodes);
	for (uint32_t index = LUGE_PATH_ROOT; (index = step(nodes, index));)
		visit(walker, nodes, &nodes[index]);
	free(nodes);
	if (walker->visitor->durations)
		visit_buckets(walker);
	walker->totals.threads += profile->thread_count;
	walker->totals.paused_ns += luge_tracefile_span_ns(walker->trace, profile->paused_ticks);
}
