#include "os/switches.h"

#include <sys/resource.h>

#include "os/syscall.h"

/* The kernel's struct rusage, as an array of longs. */
enum {
	USAGE_VOLUNTARY = 16,
	USAGE_INVOLUNTARY = 17,
	USAGE_FIELDS = 18,
};

bool luge_switches_read(struct luge_switches *switches)
{
	long usage[USAGE_FIELDS];

	usage[USAGE_VOLUNTARY] = usage[USAGE_INVOLUNTARY] = 0;
	if (LUGE_SYSCALL(getrusage, RUSAGE_THREAD, usage) < 0)
		return false;
	switches->voluntary = (uint32_t)usage[USAGE_VOLUNTARY];
	switches->involuntary = (uint32_t)usage[USAGE_INVOLUNTARY];
	return true;
}
