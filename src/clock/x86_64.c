#include <cpuid.h>
#include <string.h>

#include "clock/counter.h"
#include "os/system.h"

#define CPUID_POWER_MANAGEMENT 0x80000007
#define INVARIANT_TSC (1U << 8)

const bool luge_counter_exists = true;
const char luge_vdso_clock_name[] = "__vdso_clock_gettime";

bool luge_counter_is_steady(void)
{
	unsigned eax, ebx, ecx, edx;
	char sources[256];

	if (!__get_cpuid(CPUID_POWER_MANAGEMENT, &eax, &ebx, &ecx, &edx) || !(edx & INVARIANT_TSC))
		return false;
	/* The kernel takes the counter off this list when it finds the cores out of step. */
	return luge_file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource",
			      sources, sizeof(sources)) <= 0 ||
	       strstr(sources, "tsc ");
}
