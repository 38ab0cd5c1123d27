/* How much memory a program has had. getrusage() would count what its parent had at the fork. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "check.h"

/* In KiB. */
UNTRACED static void print_peak_memory(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];

	CHECK(status);
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "VmHWM:", strlen("VmHWM:")))
			printf("%ld\n", strtol(line + strlen("VmHWM:"), NULL, 10));
	}
	fclose(status);
}
