/* The table of luge diff, with a row for each function. */
#pragma once

#include "command/diff/comparison.h"

struct luge_table luge_comparison_table(const struct luge_comparison *comparison);
