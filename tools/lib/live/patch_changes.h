/* Reads a trace's patch changes, and makes its off periods from them. */
#pragma once

#include "lib/trace/loader.h"

/*
 * Takes the patch changes from the change log, if there is one. Call it after the rings are read,
 * and before the journals.
 */
void luge_loader_read_change_log(struct luge_loader *loader);
/*
 * Sorts the patch changes into the trace's `off_periods` and `function_changes`. The trace must be
 * calibrated.
 */
void luge_loader_sort_changes(struct luge_loader *loader);
/* Call it once the trace's duration is known too. */
void luge_loader_sum_off_periods(struct luge_loader *loader);
