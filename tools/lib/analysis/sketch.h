/*
 * A thread's calls, waits and marks during some time, in bounded memory. When there are too many,
 * short neighbours are joined and their figures added, so that detail is lost but no time.
 */
#pragma once

#include "lib/reader/item.h"
#include "lib/util/array.h"

enum {
	LUGE_SKETCH_MAX_BARS = 4096,
	LUGE_SKETCH_MAX_LEVELS = 200,
};

/* A call, or several short ones that one caller made in a row. */
struct luge_bar {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t duration_ns; /* of its calls, without the agent's pauses */
	uint64_t calls;
	uint32_t function; /* LUGE_NO_FUNCTION if its calls are of several */
	uint32_t level;    /* from 0 */
	bool is_cut;       /* it has only a part of some call */
	bool lacks_callees;
	struct luge_capture *capture; /* of a single call, or NULL */
};

/* A time in which the thread did not run the program, or several such with running between. */
struct luge_lull {
	uint64_t start_ns;
	uint64_t end_ns;
	struct luge_wait wait;
	uint64_t paused_ns;
};

struct luge_sketch_mark {
	uint64_t at_ns;
	char *text;
};

/* Zero it to begin. */
struct luge_sketch {
	LUGE_ARRAY(struct luge_bar) bars; /* in the order in which they ended */
	LUGE_ARRAY(struct luge_lull) lulls;
	LUGE_ARRAY(struct luge_sketch_mark) marks; /* the earliest */
	uint64_t marks_left_out;
	uint64_t unmeasured_ns; /* at its end, which is after the last event of its thread */
	/* What is shorter than these has been joined. */
	uint64_t bar_grain_ns;
	uint64_t lull_grain_ns;
	bool is_too_deep;
};

/* These exit when memory runs out. */

/* Add calls as they are left. The capture is copied. */
void luge_sketch_add_call(struct luge_sketch *sketch, struct luge_bar call,
			  const struct luge_capture *capture);
void luge_sketch_add_lull(struct luge_sketch *sketch, struct luge_lull lull);
void luge_sketch_add_mark(struct luge_sketch *sketch, uint64_t at_ns,
			  const struct luge_annotation *annotation);

/* Leaves no more than so many bars, or else only the outermost, and fewer lulls and marks. */
void luge_sketch_coarsen(struct luge_sketch *sketch, size_t max_bars);
void luge_sketch_release(struct luge_sketch *sketch);
