/* The reads that make sketches. Both leave the reading's findings, and return 0 or -ENOMEM. */
#pragma once

#include "lib/analysis/call_set.h"
#include "lib/analysis/sketch.h"
#include "lib/reader/read.h"

/*
 * Draws each chosen call, with what it called, in the sketch that its label is the index of. The
 * other arguments are as for luge_breakdowns_read(). No chosen call may be inside another.
 */
int luge_sketch_calls(struct luge_sketch *sketches, const struct luge_reading *reading,
		      const struct luge_query *wanted, const struct luge_call_set *chosen);

/* Draws all that a thread did on its own stack in this time, whatever the reading selects. */
int luge_sketch_thread(struct luge_sketch *sketch, const struct luge_reading *reading,
		       const struct luge_tracefile_thread *thread, uint64_t start_ns,
		       uint64_t end_ns);
