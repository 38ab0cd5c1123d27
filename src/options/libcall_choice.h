/* The value of LUGE_LIBCALLS: which of the functions in format/libcalls.def are recorded. */
#pragma once

#include "base/text.h"
#include "format/libcalls.h"

#define LUGE_DEFAULT_LIBCALLS "blocking"

struct luge_libcall_choice {
	bool is_chosen[LUGE_LIBCALL_COUNT];
	size_t count;
};

/*
 * The list has globs, "blocking" for the functions that can block, and "off", which takes back all
 * that is before it. Returns 0, or -EINVAL with a problem.
 */
int luge_libcall_choice_parse(struct luge_libcall_choice *choice, const char *list,
			      struct luge_problem *problem);
