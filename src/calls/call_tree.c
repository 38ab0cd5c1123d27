#include "calls/call_tree.h"

#include <errno.h>

/* Small blocks grow fourfold, since the agent's heap never unmaps them. */
enum {
	FIRST_INDEX_BITS = 5,
	LARGE_INDEX_BITS = 11,
};

static size_t index_bytes(unsigned bits)
{
	return sizeof(uint32_t) << bits;
}

/* Makes room for one more node. The index is at most half full. */
static int reserve_node(struct luge_call_tree *tree, size_t node_bytes)
{
	unsigned bits = tree->index_bits;
	uint32_t *index;

	if (tree->count < ((size_t)1 << bits) / 2)
		return 0;
	bits = bits ? bits + 1 + (bits < LARGE_INDEX_BITS) : FIRST_INDEX_BITS;
	if (bits >= 32 || luge_reserve(tree->allocator, (void *)&tree->nodes, &tree->capacity,
				       (size_t)1 << (bits - 1), node_bytes) < 0)
		return -ENOMEM;
	index = luge_allocate(tree->allocator, index_bytes(bits));
	if (!index)
		return -ENOMEM;
	luge_release(tree->allocator, tree->index, index_bytes(tree->index_bits));
	tree->index = index;
	tree->index_bits = bits;
	for (uint32_t i = tree->root_count; i < tree->count; i++) {
		struct luge_call_node key;

		memcpy(&key, (const char *)tree->nodes + i * node_bytes, sizeof(key));
		*luge_call_tree_probe(tree, node_bytes, key) = i;
	}
	return 0;
}

int luge_call_tree_init(struct luge_call_tree *tree, size_t node_bytes, uint32_t root_count,
			struct luge_allocator *allocator)
{
	*tree = (struct luge_call_tree){
		.count = root_count, .root_count = root_count, .allocator = allocator};
	return reserve_node(tree, node_bytes);
}

void luge_call_tree_release(struct luge_call_tree *tree, size_t node_bytes)
{
	luge_release(tree->allocator, tree->nodes, tree->capacity * node_bytes);
	luge_release(tree->allocator, tree->index, index_bytes(tree->index_bits));
	*tree = (struct luge_call_tree){0};
}

uint32_t luge_call_tree_add(struct luge_call_tree *tree, size_t node_bytes,
			    struct luge_call_node key)
{
	if (reserve_node(tree, node_bytes) < 0)
		return 0;
	*luge_call_tree_probe(tree, node_bytes, key) = (uint32_t)tree->count;
	memcpy((char *)tree->nodes + tree->count * node_bytes, &key, sizeof(key));
	return (uint32_t)tree->count++;
}
