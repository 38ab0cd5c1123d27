/* What luge diff says on standard error, and its exit status. */
#pragma once

#include "command/diff/comparison.h"

/* Gives the warnings and, if there is a limit, each failure. Returns the exit status. */
int luge_comparison_give_verdict(const struct luge_comparison *comparison);
