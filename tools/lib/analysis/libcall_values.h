/* The captures of a library call as values: its descriptor or lock, the holder, and the result. */
#pragma once

#include "lib/analysis/value.h"
#include "lib/reader/walk.h"

/* The work of luge_values_of() for a library call that has a capture. */
struct luge_values luge_libcall_values(struct luge_recording *recording,
				       const struct luge_tracefile *trace,
				       const struct luge_call *call, unsigned parts);
