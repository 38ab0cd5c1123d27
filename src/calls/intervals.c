/* A treap: a search tree by address, and a heap by a priority that is as good as random. */
#include "calls/intervals.h"

#include <stdbool.h>

#include "base/macros.h"

static uint64_t priority(const struct luge_interval *range)
{
	uint64_t hash = luge_hash((uintptr_t)range, 64);

	return luge_hash(hash ^ hash >> 32, 64);
}

struct luge_neighbours luge_intervals_search(struct luge_interval *root, uint64_t address)
{
	struct luge_neighbours found = {0};

	while (root) {
		if (root->high > address) {
			found.above = root;
			root = root->children[0];
		} else {
			found.below = root;
			root = root->children[1];
		}
	}
	return found;
}

void luge_intervals_insert(struct luge_interval **root, struct luge_interval *range)
{
	struct luge_interval **halves[2] = {&range->children[0], &range->children[1]};
	struct luge_interval *rest;

	while (*root && priority(*root) > priority(range))
		root = &(*root)->children[range->low > (*root)->low];
	rest = *root;
	*root = range;
	/* The subtree that was here is split into the ranges below and above the new one. */
	while (rest) {
		bool side = rest->low > range->low;

		*halves[side] = rest;
		halves[side] = &rest->children[!side];
		rest = rest->children[!side];
	}
	*halves[0] = *halves[1] = NULL;
}

void luge_intervals_remove(struct luge_interval **root, struct luge_interval *range)
{
	struct luge_interval *halves[2] = {range->children[0], range->children[1]};

	while (*root != range)
		root = &(*root)->children[range->low > (*root)->low];
	while (halves[0] && halves[1]) {
		bool side = priority(halves[1]) > priority(halves[0]);

		*root = halves[side];
		root = &halves[side]->children[!side];
		halves[side] = *root;
	}
	*root = halves[0] ? halves[0] : halves[1];
}
