/* Writes a consistent copy of a loaded trace, which its process may still be writing. */
#pragma once

#include <stdio.h>

#include "lib/trace/tracefile.h"

/* `loaded_ns` is CLOCK_MONOTONIC from before the load, or 0 if the process had ended. */
void luge_snapshot_write(const struct luge_tracefile *trace, uint64_t loaded_ns, FILE *out);
