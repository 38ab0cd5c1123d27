/*
 * When calls began and how long they took, in bounded memory. Calls that are near each other in
 * both share a cell, which keeps the longest of them. So every outlier is there, as it was.
 */
#pragma once

#include "lib/util/array.h"

struct luge_scatter_cell {
	uint64_t start_ns; /* of its longest call */
	uint64_t duration_ns;
	uint64_t calls;
};

/* Zero it to begin. The cells are in no order, but do not depend on the order of the calls. */
struct luge_scatter {
	LUGE_ARRAY(struct luge_scatter_cell) cells;
	struct luge_map numbers; /* from a cell's column and row to its index plus one */
	unsigned column_bits;    /* a column is 2^bits ns wide */
	uint64_t first_ns;       /* the earliest and the latest start */
	uint64_t last_ns;
};

/* Both return 0 or -ENOMEM. */
int luge_scatter_add(struct luge_scatter *scatter, uint64_t start_ns, uint64_t duration_ns);
int luge_scatter_merge(struct luge_scatter *scatter, const struct luge_scatter *other);

/* Puts the cells in order of time. Nothing can be added after that. */
void luge_scatter_sort(struct luge_scatter *scatter);
void luge_scatter_release(struct luge_scatter *scatter);
