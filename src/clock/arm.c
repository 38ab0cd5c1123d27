/* Whether a program may read the counter depends on the board, so the monotonic clock serves. */
#include "clock/clock.h"
#include "clock/counter.h"

const bool luge_counter_exists = false;
const char luge_vdso_clock_name[] = "__vdso_clock_gettime";

uint64_t luge_counter_read(void)
{
	return luge_clock_monotonic_ns();
}

bool luge_counter_is_steady(void)
{
	return false;
}
