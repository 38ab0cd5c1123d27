/* Makes calls from a timer's handler, and prints how many calls of each kind it made. */
#include <signal.h>
#include <sys/time.h>

#include "check.h"

static long ticks;

TRACED void in_handler(void)
{
	__atomic_add_fetch(&ticks, 1, __ATOMIC_RELAXED);
}

TRACED void leaf(void)
{
	KEEP();
}

static void handle(int number)
{
	in_handler();
}

int main(void)
{
	struct itimerval on = {{0, 100}, {0, 100}}, off = {0};
	long leaves = 0;

	signal(SIGALRM, handle);
	CHECK(!setitimer(ITIMER_REAL, &on, NULL));
	for (; __atomic_load_n(&ticks, __ATOMIC_RELAXED) < 2000; leaves++)
		leaf();
	CHECK(!setitimer(ITIMER_REAL, &off, NULL));
	signal(SIGALRM, SIG_IGN);
	printf("%ld %ld\n", leaves, ticks);
}
