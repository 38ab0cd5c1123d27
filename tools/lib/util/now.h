/* The command's own clock. */
#pragma once

#include <time.h>

#include "base/macros.h"

static inline uint64_t luge_now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * LUGE_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}
