/* Whether a program may read the counter depends on the board, so the monotonic clock serves. */
#include "clock/counter.h"

const bool luge_counter_exists = false;
const char luge_vdso_clock_name[] = "__vdso_clock_gettime";

bool luge_counter_is_steady(void)
{
	return false;
}
