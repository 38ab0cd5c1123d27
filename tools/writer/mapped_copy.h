/* Copies a file of counts or a profile, whose sums are in mapped chunks that may still change. */
#pragma once

#include <stdio.h>

#include "reader/trace.h"

/* `fd` reads the trace's file. Chunks that end past `max_bytes` are left out. */
void luge_mapped_copy(const struct luge_trace *trace, int fd, uint64_t end_ns, uint64_t max_bytes,
		      FILE *out);
