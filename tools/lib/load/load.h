/* Loads one trace file. */
#pragma once

#include "lib/trace/tracefile.h"

/*
 * Reads and checks the whole file, and keeps an index of it. Damage is no error: it becomes
 * warnings. Returns 0, or with a problem: -ENOTSUP for a newer format, -EFBIG past a limit, or
 * another negative errno value for a file that is unreadable or no trace. Release it in any case.
 */
int luge_tracefile_load(struct luge_tracefile *trace, const char *path,
			struct luge_problem *problem);
