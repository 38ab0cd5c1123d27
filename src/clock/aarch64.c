#include "clock/counter.h"

const bool luge_counter_exists = true;
const char luge_vdso_clock_name[] = "__kernel_clock_gettime";

/* The architecture requires the virtual counter to be steady. */
bool luge_counter_is_steady(void)
{
	return true;
}
