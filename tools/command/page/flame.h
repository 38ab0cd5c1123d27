/*
 * The paths of calls for a page's flame graphs. Each path has figures in a few series, such as the
 * kinds of time, or the two sides of a comparison.
 */
#pragma once

#include "command/page/page.h"
#include "lib/analysis/tree.h"

#define LUGE_FLAME_MAX_SERIES 3

/* Zero it to begin. */
struct luge_flame {
	struct luge_tree paths; /* only their shape, with functions as indexes in `functions` */
	LUGE_ARRAY(struct luge_flame_figures) figures; /* by the index of the path's node */
	LUGE_ARRAY(struct luge_flame_function) functions;
	struct luge_map numbers; /* from a function's hash to its index plus one */
	size_t series_count;
};

struct luge_flame_source {
	const struct luge_recording *recording; /* with its labels assigned */
	const struct luge_tree *tree;           /* as it was read from that */
	enum luge_time time;
};

/* Adds a tree's calls and times to a series, which counts from 0. It keeps no pointer. */
void luge_flame_add(struct luge_flame *flame, size_t series, struct luge_flame_source source);

/* Turns the sums of so many runs into their mean. */
void luge_flame_average(struct luge_flame *flame, size_t series, uint64_t runs);

/* Adds the part "flame", with as many of each series' widest paths as fit. Releases the flame. */
void luge_flame_finish(struct luge_flame *flame, struct luge_page *page, size_t max_bytes);
