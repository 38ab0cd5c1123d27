/*
 * A calling-context tree: one node for each function that is called by each path. The agent's
 * profiles and the command's analyses keep different figures, so a node is any struct that begins
 * as struct luge_call_node does, and each function takes its size.
 */
#pragma once

#include <string.h>

#include "base/allocator.h"
#include "base/macros.h"

struct luge_call_node {
	uint32_t parent; /* the index of an earlier node */
	uint32_t function;
};

/* An owner can put it in a union with a struct of the first two members, to give them a type. */
struct luge_call_tree {
	void *nodes;
	size_t count;
	size_t capacity;
	uint32_t *index; /* a hash table of nodes, by parent and function; 0 is free */
	unsigned index_bits;
	uint32_t root_count; /* the first nodes, which are no function's and are not in the index */
	struct luge_allocator *allocator;
};

/* There are a few roots, and at least one. Returns 0 or -ENOMEM. Release it in either case. */
int luge_call_tree_init(struct luge_call_tree *tree, size_t node_bytes, uint32_t root_count,
			struct luge_allocator *allocator);
void luge_call_tree_release(struct luge_call_tree *tree, size_t node_bytes);

/* Adds a node that it lacks, with its figures at zero. Returns its index; 0 when out of memory. */
uint32_t luge_call_tree_add(struct luge_call_tree *tree, size_t node_bytes,
			    struct luge_call_node key);

/* The node's place in the index, or the free one where it belongs. */
static inline uint32_t *luge_call_tree_probe(const struct luge_call_tree *tree, size_t node_bytes,
					     struct luge_call_node key)
{
	/* The key as it lies in memory, which is little-endian. */
	uint64_t wanted = (uint64_t)key.function << 32 | key.parent;
	size_t place = (size_t)luge_hash(wanted, tree->index_bits);

	for (;; place = (place + 1) & (((size_t)1 << tree->index_bits) - 1)) {
		uint64_t found;

		memcpy(&found, (const char *)tree->nodes + tree->index[place] * node_bytes,
		       sizeof(found));
		if (LUGE_LIKELY(found == wanted) || !tree->index[place])
			return &tree->index[place];
	}
}

/* Returns the node's index, or 0 if there is none. */
static inline uint32_t luge_call_tree_find(const struct luge_call_tree *tree, size_t node_bytes,
					   struct luge_call_node key)
{
	return *luge_call_tree_probe(tree, node_bytes, key);
}
