/* Runs an analysis over a recording, on several cores if its results merge. */
#pragma once

#include "lib/reader/analysis.h"
#include "lib/reader/query.h"

/*
 * Reads the stretches, or all that is selected if they are NULL. The results are the same for any
 * number of jobs. Returns 0, -ENOMEM, or the analysis's error.
 */
int luge_read(struct luge_reading *reading, const struct luge_query *query,
	      const luge_stretches *stretches, struct luge_analysis *analysis);
