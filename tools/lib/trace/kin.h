/*
 * Which of a module's ids are one function, and which are namesakes. A clone such as parse.isra.0
 * is the same function as parse. Static functions of one name in two source files are not.
 */
#pragma once

#include "lib/trace/tracefile.h"

struct luge_relative {
	struct luge_tracefile_function *function;
	uint32_t id;
};

/* Both set each function's `namesakes` and `original`, and return 0 or -ENOMEM. */

/* For one module's functions, in the order of their ids. */
int luge_kin_find(const struct luge_relative *functions, size_t count);
int luge_tracefile_find_kin(struct luge_tracefile *trace);
