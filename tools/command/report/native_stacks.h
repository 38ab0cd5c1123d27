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

void luge_native_stacks_init(struct luge_native_stacks *stacks);
void luge_native_stacks_release(struct luge_native_stacks *stacks);

/* Adds a call of this trace that has ended, if it has a backtrace. */
void luge_native_stacks_add(struct luge_native_stacks *stacks, struct luge_recording *recording,
			    const struct luge_tracefile *trace, const struct luge_call *call);

/* Adds them to the document, sorted and limited as the report asks. Returns how many it left out.
 */
size_t luge_native_stacks_show(const struct luge_native_stacks *stacks, struct luge_report *report);
