/* Calls summed by the native stack that they were made from, across threads and processes. */
#pragma once

#include "command/report/rows.h"

struct luge_native_frame {
	char *place;
	/* These two belong to a trace, and are NULL where unknown. */
	const char *symbol;
	const char *path;
	uint64_t address; /* at link time, if there is a path */
};

struct luge_native_stack {
	struct luge_native_frame *frames; /* the innermost first */
	size_t count;
};

struct luge_native_stacks {
	LUGE_ARRAY(struct luge_native_stack) stacks;
	struct luge_map numbers;          /* from a hash to the index plus one */
	struct luge_flat_profile profile; /* by that index */
};

/* Of the calls of the wanted functions. It reads nothing unless some trace has backtraces. */
void luge_native_stacks_read(struct luge_native_stacks *stacks, struct luge_reading *reading,
			     struct luge_name_filter *wanted);
void luge_native_stacks_release(struct luge_native_stacks *stacks);

/* Adds them to the document, sorted and limited as the report asks. Returns how many it left out.
 */
size_t luge_native_stacks_show(const struct luge_native_stacks *stacks, struct luge_report *report);
