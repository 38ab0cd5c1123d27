/* Writes a loaded trace as a snapshot: a trace with no rings, all of it under checksums. */
#pragma once

#include <stdio.h>

#include "reader/trace.h"

/* `end_ns` is CLOCK_MONOTONIC at the moment that it stands for. The stream need not seek. */
void luge_snapshot_write(const struct luge_trace *trace, uint64_t end_ns, FILE *out);
