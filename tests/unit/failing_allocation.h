/* Makes one of the C library's allocations fail. Link with `failing_allocation` of meson.build. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Only that one fails, so that a failure which goes unnoticed is not hidden by a later one. */
void fail_allocation(size_t number);
/* Returns whether there were that many. */
bool stop_failing_allocation(void);
