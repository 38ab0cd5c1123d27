/* Measures a process's rates from the latest part of its trace. */
#pragma once

#include "command/top/rates.h"

/*
 * Loads the trace into the session, in place of any earlier one, and measures its last interval.
 * The rows, which replace any earlier ones, point into the session. Zero the rates to begin. A
 * profile or counts are measured since the call before, so the first call takes a moment.
 */
void luge_rates_measure(struct luge_rates *rates, struct luge_session *session, char *path,
			uint64_t interval_ns);
