/* The calling-context tree: one node for each distinct path of calls, summed over a walk. */
#pragma once

#include "lib/walk/walk.h"

/* The parent of the outermost calls. It is no function's, and no node's child or sibling. */
#define LUGE_TREE_ROOT 0

struct luge_tree_node {
	uint32_t function; /* an index in the recording's functions */
	uint32_t depth;    /* the root's children have 0 */
	/* Indexes of nodes. A parent comes before its children, and LUGE_TREE_ROOT ends a list. */
	uint32_t parent;
	uint32_t first_child;
	uint32_t next_sibling;
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t tracer_ps; /* of total_ns */
};

/* Pass `visitor` to a walk. It uses each call's `user`. */
struct luge_tree {
	struct luge_visitor visitor;
	LUGE_ARRAY(struct luge_tree_node) nodes;
	struct luge_map children; /* by parent and function */
	bool is_flat; /* set before the walk, it makes every function a child of the root */
};

void luge_tree_init(struct luge_tree *tree);
void luge_tree_release(struct luge_tree *tree);

/* The node after this one, callers before their callees. LUGE_TREE_ROOT comes first and last. */
uint32_t luge_tree_next(const struct luge_tree *tree, uint32_t node);

/* Compares two node indexes, each a uint32_t, as for qsort_r(). */
typedef int luge_tree_order(const void *left, const void *right, void *context);

/* These change the lists of children, once the walk is over. No node's index changes. */

void luge_tree_sort(struct luge_tree *tree, luge_tree_order *order, void *context);

/* Keeps the `count` nodes with the most total time; those include all their callers. */
void luge_tree_keep_heaviest(struct luge_tree *tree, uint64_t count);

/* Keeps this many levels. The time of deeper calls becomes self time on the last. */
void luge_tree_keep_levels(struct luge_tree *tree, uint64_t levels);
