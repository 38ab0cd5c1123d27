#include "clock/counter.h"

const bool luge_counter_exists = true;
const char luge_vdso_clock_name[] = "__kernel_clock_gettime";

uint64_t luge_counter_read(void)
{
	uint64_t ticks;

	/* Without the barrier, the reading could be taken ahead of earlier instructions. */
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

/* The architecture requires the virtual counter to be steady. */
bool luge_counter_is_steady(void)
{
	return true;
}
