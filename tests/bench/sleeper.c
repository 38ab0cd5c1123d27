/*
 * A process that is busy for a moment and then idle, but for a few calls between its naps.
 * Usage: sleeper NAPS MILLISECONDS_EACH. Prints the percentage of a core that all its threads used
 * from the first nap on.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	BUSY_CALLS = 1000000,
	CALLS_AFTER_NAP = 10,
};

static volatile unsigned long steps;

static __attribute__((noinline)) void step(void)
{
	steps++;
}

static void work(int calls)
{
	for (int i = 0; i < calls; i++)
		step();
}

static double seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	double began, used;
	long milliseconds;

	if (argc != 3) {
		fputs("usage: sleeper NAPS MILLISECONDS_EACH\n", stderr);
		return 2;
	}
	milliseconds = strtol(argv[2], NULL, 10);
	work(BUSY_CALLS);
	began = seconds_of(CLOCK_MONOTONIC);
	used = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
	for (long naps = strtol(argv[1], NULL, 10); naps > 0; naps--) {
		nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000},
			  NULL);
		work(CALLS_AFTER_NAP);
	}
	used = seconds_of(CLOCK_PROCESS_CPUTIME_ID) - used;
	printf("%.4f\n", 100 * used / (seconds_of(CLOCK_MONOTONIC) - began));
	return 0;
}
