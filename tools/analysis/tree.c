#include "analysis/tree.h"

#include <stdlib.h>

static struct luge_tree *tree_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct luge_tree, visitor);
}

static void enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_tree *tree = tree_of(visitor);
	uint64_t above = parent ? parent->user : LUGE_TREE_ROOT;
	uint32_t *index = luge_need(luge_map_insert(&tree->children, above << 32 | call->function));

	if (!*index) {
		struct luge_tree_node node = {.function = call->function,
					      .depth = call->depth,
					      .parent = (uint32_t)above,
					      .next_sibling = tree->nodes.items[above].first_child};

		*index = tree->nodes.items[above].first_child = (uint32_t)tree->nodes.count;
		*LUGE_PUSH(&tree->nodes) = node;
	}
	call->user = *index;
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_tree_node *nodes = tree_of(visitor)->nodes.items;

	nodes[call->user].calls += call->entered;
	nodes[call->user].total_ns += call->duration_ns;
	nodes[call->user].self_ns += call->self_ns;
	if (!parent)
		nodes[LUGE_TREE_ROOT].total_ns += call->duration_ns;
}

void luge_tree_init(struct luge_tree *tree)
{
	*tree = (struct luge_tree){.visitor = {.enter = enter, .leave = leave},
				   .children.allocator = &luge_libc_allocator};
	*LUGE_PUSH(&tree->nodes) = (struct luge_tree_node){0};
}

void luge_tree_release(struct luge_tree *tree)
{
	free(tree->nodes.items);
	luge_map_release(&tree->children);
}
