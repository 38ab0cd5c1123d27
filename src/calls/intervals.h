/* An ordered set of disjoint address ranges, whose nodes are members of their owners. */
#pragma once

#include <stdint.h>

struct luge_interval {
	uint64_t low;
	uint64_t high; /* exclusive. Both may change in place, as long as no two ranges overlap. */
	struct luge_interval *children[2];
};

/* Either is NULL if there is none. */
struct luge_neighbours {
	struct luge_interval *below; /* the last range that ends at or below an address */
	struct luge_interval *above; /* the next one, which may hold the address */
};

/* An empty set has a root of NULL. Each of these takes logarithmic time, in any order of use. */

struct luge_neighbours luge_intervals_search(struct luge_interval *root, uint64_t address);
void luge_intervals_insert(struct luge_interval **root, struct luge_interval *range);
void luge_intervals_remove(struct luge_interval **root, struct luge_interval *range);
