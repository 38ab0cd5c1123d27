/* Usage: ranking CALLS STEPS. heavy() does the work, and chatty() only makes many tiny calls. */
#include <stdlib.h>

#include "check.h"

static volatile unsigned long long sink;

TRACED unsigned long long tiny(unsigned long long value)
{
	KEEP();
	return value + 1;
}

TRACED void chatty(long calls)
{
	unsigned long long value = 0;

	for (long i = 0; i < calls; i++)
		value = tiny(value);
	sink = value;
}

TRACED void heavy(long steps)
{
	unsigned long long value = sink;

	for (long i = 0; i < steps; i++) {
		value = value * 6364136223846793005ULL + 1;
		value ^= value >> 7;
	}
	sink = value;
}

int main(int argc, char **argv)
{
	CHECK(argc >= 3);
	chatty(strtol(argv[1], NULL, 10));
	heavy(strtol(argv[2], NULL, 10));
	return 0;
}
