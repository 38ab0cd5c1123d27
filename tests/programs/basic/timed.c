/* Prints how long one call took by its own clock. With an argument, it then kills itself. */
#include <signal.h>
#include <time.h>

#include "check.h"

UNTRACED static long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long inside_ns;

TRACED void nap(void)
{
	long start = now_ns();

	usleep(100000);
	inside_ns = now_ns() - start;
}

int main(int argc, char **argv)
{
	long start = now_ns();

	(void)argv;
	nap();
	dprintf(1, "%ld %ld\n", inside_ns, now_ns() - start);
	if (argc > 1)
		raise(SIGKILL);
}
