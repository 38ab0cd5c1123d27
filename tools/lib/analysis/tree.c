#include "lib/analysis/tree.h"

#include <stdlib.h>

#include "lib/reader/lanes.h"

static int make_root(struct luge_tree *tree)
{
	return tree->paths.index ? 0
				 : luge_call_tree_init(&tree->paths, sizeof(struct luge_tree_node),
						       1, &luge_libc_allocator);
}

void luge_tree_release(struct luge_tree *tree)
{
	luge_call_tree_release(&tree->paths, sizeof(struct luge_tree_node));
}

static void link_to_parent(struct luge_tree *tree, uint32_t index)
{
	struct luge_tree_node *node = &tree->nodes.items[index];

	node->next_sibling = tree->nodes.items[node->parent].first_child;
	tree->nodes.items[node->parent].first_child = index;
}

uint32_t luge_tree_add(struct luge_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t index;

	if (make_root(tree) < 0)
		return LUGE_TREE_ROOT;
	index = luge_call_tree_add(&tree->paths, sizeof(struct luge_tree_node),
				   (struct luge_call_node){parent, function});
	if (!index)
		return LUGE_TREE_ROOT;
	tree->nodes.items[index].depth = parent ? tree->nodes.items[parent].depth + 1 : 0;
	link_to_parent(tree, index);
	return index;
}

static inline void add_figures(struct luge_tree_node *node, uint64_t calls, uint64_t total_ns,
			       uint64_t self_ns, uint64_t tracer_ps)
{
	node->calls += calls;
	node->total_ns += total_ns;
	node->self_ns += self_ns;
	node->tracer_ps += tracer_ps;
}

int luge_tree_merge(struct luge_tree *tree, const struct luge_tree *other,
		    const uint32_t *functions)
{
	uint32_t *indexes;
	size_t i = LUGE_TREE_ROOT + 1;

	if (!other->nodes.count)
		return 0;
	indexes = calloc(other->nodes.count, sizeof(*indexes));
	for (; indexes && i < other->nodes.count; i++) {
		const struct luge_tree_node *more = &other->nodes.items[i];

		indexes[i] =
			luge_tree_child(tree, indexes[more->parent], functions[more->function]);
		if (!indexes[i])
			break;
		add_figures(&tree->nodes.items[indexes[i]], more->calls, more->total_ns,
			    more->self_ns, more->tracer_ps);
		luge_wait_add(&tree->nodes.items[indexes[i]].self_wait, more->self_wait);
		tree->nodes.items[indexes[i]].is_lower_bound |= more->is_lower_bound;
	}
	free(indexes);
	return i < other->nodes.count ? -ENOMEM : 0;
}

struct gathering {
	struct luge_analysis analysis;
	struct luge_tree tree;
	struct luge_lanes open; /* the node of each call */
	bool is_flat;
};

static struct gathering *gathering_of(const struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct gathering, analysis);
}

static void add_sum(struct luge_tree_node *node, const struct luge_call_sum *sum)
{
	add_figures(node, sum->calls, sum->total_ns, sum->self_ns, sum->tracer_ps);
	luge_wait_add(&node->self_wait, sum->waited.self);
	node->is_lower_bound |= sum->is_lower_bound;
}

static inline int add_item(struct gathering *gathering, const struct luge_item *item)
{
	struct luge_tree *tree = &gathering->tree;
	uint32_t *node = luge_lanes_at(&gathering->open, item->lane, item->depth);

	if (!node)
		return -ENOMEM;
	if (item->kind == LUGE_ITEM_LEAVE) {
		if (LUGE_UNLIKELY(item->end == LUGE_END_TAIL_OUT))
			tree->nodes.items[*node].is_lower_bound = true;
		add_figures(&tree->nodes.items[*node], item->entered, item->leave.duration_ns,
			    item->leave.self_ns, item->leave.tracer_ps);
		return 0;
	}
	*node = luge_tree_child(tree,
				item->depth && !gathering->is_flat ? node[-1] : LUGE_TREE_ROOT,
				item->function);
	if (!*node)
		return -ENOMEM;
	if (item->kind == LUGE_ITEM_SUM)
		add_sum(&tree->nodes.items[*node], item->sum);
	return 0;
}

/* The call that waited has been entered, so it has its node. */
static void add_waited(struct gathering *gathering, const struct luge_item *waited)
{
	const struct luge_item *call = luge_item_waiter(waited);
	const uint32_t *node = luge_lanes_at(&gathering->open, call->lane, call->depth);

	luge_wait_add(&gathering->tree.nodes.items[*node].self_wait, waited->waited.self);
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct gathering *gathering = gathering_of(analysis);
	int error = 0;

	for (size_t i = 0; i < batch.count && !error; i++) {
		const struct luge_item *item = &batch.items[i];

		if (LUGE_LIKELY(luge_item_is_call(item)) ||
		    (item->kind == LUGE_ITEM_SUM && (item->sum->is_placed || gathering->is_flat)))
			error = add_item(gathering, item);
		else if (item->kind == LUGE_ITEM_WAITED)
			add_waited(gathering, item);
	}
	return error;
}

static int init(struct luge_analysis *fork, const struct luge_analysis *whole)
{
	gathering_of(fork)->is_flat = gathering_of(whole)->is_flat;
	gathering_of(fork)->open.entry_bytes = sizeof(uint32_t);
	return 0;
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	return luge_tree_merge(&gathering_of(whole)->tree, &gathering_of(fork)->tree, functions);
}

static void release(struct luge_analysis *fork)
{
	luge_tree_release(&gathering_of(fork)->tree);
	luge_lanes_release(&gathering_of(fork)->open);
}

int luge_tree_read(struct luge_tree *tree, struct luge_reading *reading, bool is_flat)
{
	static const struct luge_analysis_ops ops = {add, sizeof(struct gathering), init, merge,
						     release};
	struct gathering gathering = {{&ops}, *tree, {.entry_bytes = sizeof(uint32_t)}, is_flat};
	struct luge_tree_node *nodes;
	int error = make_root(&gathering.tree);

	if (!error)
		error = luge_read(reading, &(struct luge_query){.has_enters = true}, NULL,
				  &gathering.analysis);
	luge_lanes_release(&gathering.open);
	*tree = gathering.tree;
	if (error)
		return error;
	nodes = tree->nodes.items;
	nodes->total_ns = 0;
	for (uint32_t child = nodes->first_child; child; child = nodes[child].next_sibling)
		nodes->total_ns += nodes[child].total_ns;
	return 0;
}

void luge_tree_add_up(struct luge_tree *tree)
{
	struct luge_tree_node *nodes = tree->nodes.items;

	for (size_t i = tree->nodes.count; i-- > LUGE_TREE_ROOT + 1;) {
		nodes[i].total_ns += nodes[i].self_ns;
		nodes[nodes[i].parent].total_ns += nodes[i].total_ns;
	}
}

uint32_t luge_tree_next(const struct luge_tree *tree, uint32_t node)
{
	const struct luge_tree_node *nodes = tree->nodes.items;

	if (nodes[node].first_child)
		return nodes[node].first_child;
	while (node && !nodes[node].next_sibling)
		node = nodes[node].parent;
	return nodes[node].next_sibling;
}

int luge_tree_sort(struct luge_tree *tree, luge_tree_order *order, void *context)
{
	struct luge_tree_node *nodes = tree->nodes.items;
	LUGE_ARRAY(uint32_t) children = {0};
	int error = 0;

	for (size_t parent = 0; parent < tree->nodes.count && !error; parent++) {
		for (uint32_t child = nodes[parent].first_child; child && !error;
		     child = nodes[child].next_sibling)
			error = LUGE_APPEND(&children, child);
		if (error || !children.count)
			continue;
		qsort_r(children.items, children.count, sizeof(*children.items), order, context);
		nodes[parent].first_child = LUGE_TREE_ROOT;
		while (children.count)
			link_to_parent(tree, children.items[--children.count]);
	}
	free(children.items);
	return error;
}

/* On a tie the earlier node comes first, so a caller always comes before its callees. */
static int by_total_time(const void *left, const void *right, void *context)
{
	const struct luge_tree_node *nodes = context;
	const struct luge_tree_node *a = &nodes[*(const uint32_t *)left];
	const struct luge_tree_node *b = &nodes[*(const uint32_t *)right];

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	return (a > b) - (a < b);
}

int luge_tree_keep_heaviest(struct luge_tree *tree, uint64_t count)
{
	uint32_t *ranked = calloc(tree->nodes.count, sizeof(*ranked));
	size_t ranked_count = 0;

	if (!ranked)
		return -ENOMEM;
	for (uint32_t node = LUGE_TREE_ROOT; (node = luge_tree_next(tree, node));)
		ranked[ranked_count++] = node;
	qsort_r(ranked, ranked_count, sizeof(*ranked), by_total_time, tree->nodes.items);
	for (size_t i = 0; i < tree->nodes.count; i++)
		tree->nodes.items[i].first_child = LUGE_TREE_ROOT;
	for (size_t i = (size_t)LUGE_MIN(ranked_count, count); i--;)
		link_to_parent(tree, ranked[i]);
	free(ranked);
	return 0;
}

void luge_tree_retime(struct luge_tree *tree, enum luge_time time)
{
	for (size_t i = LUGE_TREE_ROOT + 1; i < tree->nodes.count; i++) {
		struct luge_tree_node *node = &tree->nodes.items[i];

		node->self_ns = luge_time_part(node->self_ns, node->self_wait, time);
		node->self_wait = (struct luge_wait){0};
	}
}

void luge_tree_keep_levels(struct luge_tree *tree, uint64_t levels)
{
	for (size_t i = LUGE_TREE_ROOT + 1; i < tree->nodes.count; i++) {
		struct luge_tree_node *node = &tree->nodes.items[i];

		if (node->depth == levels - 1) {
			node->first_child = LUGE_TREE_ROOT;
			node->self_ns = node->total_ns;
		}
	}
}
