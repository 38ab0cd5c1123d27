#include "lib/analysis/tree.h"

#include <stdlib.h>

static struct luge_tree *tree_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct luge_tree, visitor);
}

static uint32_t child_of(struct luge_tree *tree, uint64_t caller, uint32_t function)
{
	uint32_t above = tree->is_flat ? LUGE_TREE_ROOT : (uint32_t)caller;
	uint32_t *index = luge_check_alloc(
		luge_map_insert(&tree->children, (uint64_t)above << 32 | function));

	if (!*index) {
		struct luge_tree_node *parent = &tree->nodes.items[above];
		struct luge_tree_node node = {.function = function,
					      .depth = above ? parent->depth + 1 : 0,
					      .parent = above,
					      .next_sibling = parent->first_child};

		*index = parent->first_child = (uint32_t)tree->nodes.count;
		*LUGE_PUSH(&tree->nodes) = node;
	}
	return *index;
}

static void add(struct luge_tree *tree, uint64_t node, uint64_t calls, uint64_t total_ns,
		uint64_t self_ns, uint64_t tracer_ps)
{
	struct luge_tree_node *nodes = tree->nodes.items;

	nodes[node].calls += calls;
	nodes[node].total_ns += total_ns;
	nodes[node].self_ns += self_ns;
	nodes[node].tracer_ps += tracer_ps;
	if (nodes[node].parent == LUGE_TREE_ROOT)
		nodes[LUGE_TREE_ROOT].total_ns += total_ns;
}

static void enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	call->user =
		child_of(tree_of(visitor), parent ? parent->user : LUGE_TREE_ROOT, call->function);
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)parent;
	add(tree_of(visitor), call->user, call->entered, call->duration_ns, call->self_ns,
	    call->tracer_ps);
}

static void add_sum(struct luge_visitor *visitor, struct luge_call_sum *sum,
		    const struct luge_call_sum *parent)
{
	struct luge_tree *tree = tree_of(visitor);

	if (!sum->is_placed && !tree->is_flat)
		return;
	sum->user = child_of(tree, parent ? parent->user : LUGE_TREE_ROOT, sum->function);
	add(tree, sum->user, sum->calls, sum->total_ns, sum->self_ns, sum->tracer_ps);
}

void luge_tree_init(struct luge_tree *tree)
{
	*tree = (struct luge_tree){.visitor = {.enter = enter, .leave = leave, .sum = add_sum},
				   .children.allocator = &luge_libc_allocator};
	*LUGE_PUSH(&tree->nodes) = (struct luge_tree_node){0};
}

void luge_tree_release(struct luge_tree *tree)
{
	free(tree->nodes.items);
	luge_map_release(&tree->children);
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

/* Links the first `limit` nodes in this order to their parents, and drops the rest. */
static void relink(struct luge_tree *tree, luge_tree_order *order, void *context, uint64_t limit)
{
	struct luge_tree_node *nodes = tree->nodes.items;
	uint32_t *ranked = luge_xcalloc(tree->nodes.count, sizeof(*ranked));
	size_t count = 0;

	for (uint32_t node = LUGE_TREE_ROOT; (node = luge_tree_next(tree, node));)
		ranked[count++] = node;
	qsort_r(ranked, count, sizeof(*ranked), order, context);
	for (size_t i = 0; i < tree->nodes.count; i++)
		nodes[i].first_child = LUGE_TREE_ROOT;
	for (size_t i = (size_t)LUGE_MIN(count, limit); i--;) {
		struct luge_tree_node *node = &nodes[ranked[i]];

		node->next_sibling = nodes[node->parent].first_child;
		nodes[node->parent].first_child = ranked[i];
	}
	free(ranked);
}

void luge_tree_sort(struct luge_tree *tree, luge_tree_order *order, void *context)
{
	relink(tree, order, context, UINT64_MAX);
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

void luge_tree_keep_heaviest(struct luge_tree *tree, uint64_t count)
{
	relink(tree, by_total_time, tree->nodes.items, count);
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
