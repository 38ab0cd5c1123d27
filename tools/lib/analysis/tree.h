/* The figures of each distinct path of calls, summed over a read. */
#pragma once

#include "calls/call_tree.h"
#include "lib/reader/read.h"

/* The parent of the outermost calls. It is no function's, and no node's child or sibling. */
#define LUGE_TREE_ROOT 0

typedef LUGE_ARRAY(uint32_t) luge_call_path; /* functions, the outermost first */

struct luge_tree_node {
	uint32_t parent;
	uint32_t function; /* an index in the recording's functions */
	uint32_t depth;    /* the root's children have 0 */
	/* Indexes of nodes. LUGE_TREE_ROOT ends a list. */
	uint32_t first_child;
	uint32_t next_sibling;
	bool is_lower_bound; /* some call jumped to code whose end was not seen */
	uint64_t calls;
	uint64_t total_ns;
	uint64_t self_ns; /* wall time, whichever the selection's is */
	struct luge_wait self_wait;
	uint64_t tracer_ps; /* of total_ns */
};

/* Zero it to begin. It has no root until something is added or read. */
struct luge_tree {
	union {
		struct luge_call_tree paths;
		struct {
			struct luge_tree_node *items;
			size_t count;
		} nodes;
	};
};

/*
 * Adds the selected calls. If it `is_flat`, every function is a child of the root, and so counted
 * calls have a place too. Returns 0 or -ENOMEM.
 */
int luge_tree_read(struct luge_tree *tree, struct luge_reading *reading, bool is_flat);
void luge_tree_release(struct luge_tree *tree);

/* Returns the node for calls of the function from `parent`, or LUGE_TREE_ROOT if there is none. */
static inline uint32_t luge_tree_find(const struct luge_tree *tree, uint32_t parent,
				      uint32_t function)
{
	return tree->nodes.items ? luge_call_tree_find(&tree->paths, sizeof(struct luge_tree_node),
						       (struct luge_call_node){parent, function})
				 : LUGE_TREE_ROOT;
}

/* Adds a node that the tree lacks. Returns LUGE_TREE_ROOT when out of memory. */
uint32_t luge_tree_add(struct luge_tree *tree, uint32_t parent, uint32_t function);

/* Finds such a node, or adds it. Returns LUGE_TREE_ROOT when out of memory. */
static inline uint32_t luge_tree_child(struct luge_tree *tree, uint32_t parent, uint32_t function)
{
	uint32_t index = luge_tree_find(tree, parent, function);

	return LUGE_LIKELY(index) ? index : luge_tree_add(tree, parent, function);
}

/* `functions` turns the other's numbers into the tree's. Returns 0 or -ENOMEM. */
int luge_tree_merge(struct luge_tree *tree, const struct luge_tree *other,
		    const uint32_t *functions);

/* Makes the totals of a tree that has only self times. They count no folded call twice. */
void luge_tree_add_up(struct luge_tree *tree);

/* The node after this one, callers before their callees. LUGE_TREE_ROOT comes first and last. */
uint32_t luge_tree_next(const struct luge_tree *tree, uint32_t node);

/* Compares two node indexes, each a uint32_t, as for qsort_r(). */
typedef int luge_tree_order(const void *left, const void *right, void *context);

/*
 * These change the tree once the read is over. No node's index changes. The first two return 0 or
 * -ENOMEM.
 */

int luge_tree_sort(struct luge_tree *tree, luge_tree_order *order, void *context);

/* Keeps the `count` nodes with the most total time; those include all their callers. */
int luge_tree_keep_heaviest(struct luge_tree *tree, uint64_t count);

/* Turns the self times into this kind of time, which the totals are, and drops the waits. */
void luge_tree_retime(struct luge_tree *tree, enum luge_time time);

/* Keeps this many levels. The time of deeper calls becomes self time on the last. */
void luge_tree_keep_levels(struct luge_tree *tree, uint64_t levels);
