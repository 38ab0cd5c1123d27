/* luge record --repeat: runs a program several times, each into a folder of its own. */
#pragma once

#include "command/record/summary.h"

/*
 * `output` is the pattern for the files of one run. It stops at a run that fails, is interrupted or
 * records nothing. Returns the command's exit status.
 */
int luge_repeat(struct luge_outcome *outcome, const char *output, uint64_t count);
