/* Not every board lets a program read the counter, so 32-bit ARM uses the monotonic clock. */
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
