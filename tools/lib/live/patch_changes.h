/* Reads a trace's patch changes, and makes its off periods from them. */
#pragma once

#include "lib/trace/loader.h"

/* After the rings are read, and before the journals: takes the switches from a log, if there is
 * one. */
void luge_loader_read_change_log(struct luge_loader *loader);
/* Once the trace is calibrated: makes its off periods and its holds of the switch records. */
void luge_loader_sort_changes(struct luge_loader *loader);
/* Call it once the trace's duration is known too. */
void luge_loader_sum_off_periods(struct luge_loader *loader);
