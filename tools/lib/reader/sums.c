#include "lib/reader/sums.h"

#include <stdlib.h>

#include "lib/reader/waits.h"
#include "lib/trace/profile_merge.h"

enum {
	STEP_ITEMS = 256,
};

/* One for each of the profile's paths. Its links are among those that the selection keeps. */
struct sum_node {
	struct luge_call_sum sum;
	struct luge_function_info *info;
	uint32_t holder; /* itself if it is kept, or else its nearest caller that is */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	bool is_inside;
	uint64_t levels;      /* how many kept calls lead to it, with its own */
	uint64_t calls_below; /* whether they are kept or not */
};

static struct luge_call_sum sum_of(const struct luge_tracefile *trace, const struct luge_path *path)
{
	struct luge_call_sum sum = {.is_placed = path->parent != LUGE_PATH_UNPLACED,
				    .calls = path->calls,
				    .is_lower_bound = path->marks & LUGE_PATH_JUMPED_OUT,
				    .has_extremes = luge_path_has_whole_call(path)};

	if (sum.is_placed)
		sum.self_ns = sum.total_ns = luge_tracefile_span_ns(trace, path->total_ticks);
	if (sum.has_extremes) {
		sum.min_ns = luge_tracefile_span_ns(trace, path->min_ticks);
		sum.max_ns = luge_tracefile_span_ns(trace, path->max_ticks);
	}
	return sum;
}

static void keep(struct sum_node *nodes, uint32_t index, uint32_t parent)
{
	struct sum_node *node = &nodes[index];
	struct sum_node *caller = &nodes[parent];

	node->holder = index;
	node->parent = parent;
	node->sum.caller = parent ? caller->info->function : LUGE_NO_FUNCTION;
	node->levels = caller->levels + 1;
	node->next_sibling = caller->first_child;
	caller->first_child = index;
	caller->sum.self_ns -= LUGE_MIN(caller->sum.self_ns, node->sum.total_ns);
}

/* The callers of an unplaced call are not known, so any limit on depth leaves it out. */
static int select_paths(struct walker *walker, struct sum_node *nodes)
{
	const struct luge_profile *profile = &walker->trace->profile;
	uint64_t max_depth = walker->selection.max_depth;
	bool has_tree = luge_tracefile_level(walker->trace) == LUGE_DATA_PATHS;

	for (uint32_t i = LUGE_PATH_FIRST; i < profile->path_count; i++) {
		const struct luge_path *path = &profile->paths[i];
		struct sum_node *node = &nodes[i];

		node->info = luge_function_info_of(walker->infos, path->function);
		if (!node->info)
			return -ENOMEM;
		node->holder = nodes[path->parent].holder;
		node->is_inside = node->info->is_inside_root || nodes[path->parent].is_inside;
		if (!node->info->selected)
			continue;
		if (node->info->is_part && node->holder &&
		    nodes[node->holder].info->function == node->info->function) {
			node->info->is_partly_hidden = true;
			continue;
		}
		node->sum = sum_of(walker->trace, path);
		if (has_tree && !node->sum.is_placed)
			walker->output->findings.totals.unplaced_calls += path->calls;
		if (node->is_inside && (node->sum.is_placed ? nodes[node->holder].levels < max_depth
							    : max_depth == UINT64_MAX))
			keep(nodes, i, node->holder);
		else
			node->info->is_partly_hidden |= node->sum.has_extremes;
	}
	return 0;
}

static void estimate_tracer_time(const struct luge_tracefile *trace, struct sum_node *nodes)
{
	for (size_t i = trace->profile.path_count; i-- > LUGE_PATH_FIRST;) {
		const struct luge_path *path = &trace->profile.paths[i];

		nodes[path->parent].calls_below += path->calls + nodes[i].calls_below;
		if (nodes[i].sum.is_placed)
			nodes[i].sum.tracer_ps =
				luge_tracer_ps(trace, path->calls, nodes[i].calls_below);
	}
}

/* Callees come after their callers, so a node has its children's waits when it is reached. */
static void add_waits(const struct luge_profile *profile, struct sum_node *nodes)
{
	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		luge_wait_add(&nodes[nodes[i].holder].sum.waited.self, profile->paths[i].self_wait);
	for (size_t i = profile->path_count; i-- > LUGE_PATH_FIRST;) {
		struct luge_call_sum *sum = &nodes[i].sum;

		if (nodes[i].holder != i)
			continue;
		sum->waited.self = luge_wait_within(sum->waited.self, sum->self_ns);
		luge_wait_add(&sum->waited.total, sum->waited.self);
		luge_wait_add(&nodes[nodes[i].parent].sum.waited.total, sum->waited.total);
	}
}

static void give_sum(struct walker *walker, struct sum_node *node)
{
	bool outermost = !(*luge_open_on_own_stack(walker->infos, node->info))++;

	node->sum.has_durations = !node->info->is_partly_hidden;
	if (walker->selection.time != LUGE_TIME_WALL)
		luge_call_sum_retime(&node->sum, walker->selection.time);
	walker->output->findings.totals.calls += node->sum.calls;
	if (node->info->gives_leaves)
		give(walker, (struct luge_item){.kind = LUGE_ITEM_SUM,
						.outermost = outermost,
						.function = node->info->function,
						.depth = (uint32_t)node->levels - 1,
						.sum = &node->sum});
}

/* Returns the next node to visit, or the root at the end. */
static uint32_t next_node(struct walker *walker, struct sum_node *nodes, uint32_t index)
{
	if (nodes[index].first_child)
		return nodes[index].first_child;
	for (; index; index = nodes[index].parent) {
		--*luge_open_on_own_stack(walker->infos, nodes[index].info);
		if (nodes[index].next_sibling)
			return nodes[index].next_sibling;
	}
	return LUGE_PATH_ROOT;
}

static void give_durations(struct walker *walker, const struct luge_bucket *bucket)
{
	const struct luge_function_info *info =
		luge_function_info_of(walker->infos, bucket->function);
	uint64_t ns = luge_tracefile_span_ns(walker->trace, luge_histogram_middle(bucket->number));

	if (!info)
		luge_output_check(walker->output, -ENOMEM);
	else if (info->selected && info->gives_leaves && !info->is_partly_hidden &&
		 walker->selection.time == LUGE_TIME_WALL)
		give(walker, (struct luge_item){.kind = LUGE_ITEM_DURATIONS,
						.function = info->function,
						.durations = {ns, bucket->count}});
}

int luge_sums_open(struct luge_sums *sums, struct walker *walker)
{
	const struct luge_profile *profile = &walker->trace->profile;
	struct luge_totals *totals = &walker->output->findings.totals;

	*sums = (struct luge_sums){.walker = walker,
				   .nodes = calloc(profile->path_count + 1, sizeof(*sums->nodes))};
	if (!sums->nodes || select_paths(walker, sums->nodes) < 0)
		return -ENOMEM;
	estimate_tracer_time(walker->trace, sums->nodes);
	add_waits(profile, sums->nodes);
	sums->next = next_node(sums->walker, sums->nodes, LUGE_PATH_ROOT);
	totals->threads += profile->thread_count;
	uint64_t paused_ns = luge_tracefile_span_ns(walker->trace, profile->paused_ticks);
	totals->paused_ns += paused_ns;
	totals->unmeasured_ns += walker->trace->unmeasured_ns;
	totals->indexed_paused_ns += paused_ns;
	return 0;
}

bool luge_sums_step(struct luge_sums *sums)
{
	const struct luge_histograms *histograms = &sums->walker->trace->profile.histograms;
	struct luge_bucket bucket;

	for (size_t i = 0; i < STEP_ITEMS; i++) {
		if (sums->next) {
			give_sum(sums->walker, &sums->nodes[sums->next]);
			sums->next = next_node(sums->walker, sums->nodes, sums->next);
		} else if (luge_histograms_next(histograms, &sums->bucket_cursor, &bucket)) {
			give_durations(sums->walker, &bucket);
		} else {
			/* The items of this step point into the nodes, which must outlast them. */
			return i > 0;
		}
	}
	return true;
}

void luge_sums_close(struct luge_sums *sums)
{
	free(sums->nodes);
	sums->nodes = NULL;
}
