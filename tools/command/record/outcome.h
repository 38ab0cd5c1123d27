/* The one-line result that `luge record` prints. */
#pragma once

#include "command/record/summary.h"

/*
 * Writes into the program's trace how it ended, which a killed process cannot do itself. Then says
 * what was recorded and what to run next, or why nothing was.
 */
void luge_outcome_report(struct luge_outcome *outcome);
