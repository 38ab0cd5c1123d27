/* The findings of a recording, for a command that wants no calls. */
#pragma once

#include "lib/reader/read.h"

/* An analysis that keeps nothing of the items. */
extern const struct luge_analysis_ops luge_no_analysis;

/* As luge_read(), with no analysis. */
int luge_read_findings(struct luge_reading *reading, const luge_stretches *stretches);

/*
 * The same for all that is selected, but it takes a thread's totals from the index where it can.
 * It then finds no damage there.
 */
int luge_read_totals(struct luge_reading *reading);
