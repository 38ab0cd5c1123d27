/* Gives a visitor the paths of a profile, or the counts of a count-mode trace. */
#pragma once

#include "lib/walk/walker.h"

void luge_walker_visit_sums(struct walker *walker);
