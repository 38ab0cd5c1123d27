/* Not every board lets a program read the counter, so 32-bit ARM uses the monotonic clock. */
#include "clock/counter.h"

const bool luge_counter_exists = false;
const char luge_vdso_clock_name[] = "__vdso_clock_gettime";

bool luge_counter_is_steady(void)
{
	return false;
}
