/* Loads one trace file. */
#pragma once

#include "lib/trace/tracefile.h"

/*
 * Reads the file's index, and checks all chunks but the events that it covers. Damage is no error:
 * it becomes warnings. Returns 0, or with a problem: -ENOTSUP for a newer format, -EFBIG past a
 * limit, -ENOMEM, or another negative errno value for a file that is unreadable or no trace.
 * Release it in any case.
 */
int luge_tracefile_load(struct luge_tracefile *trace, const char *path,
			struct luge_problem *problem);
