/* What the traces in tests/traces were recorded from. With an argument, it is killed at the end. */
#include <luge.h>
#include <pthread.h>
#include <signal.h>

#include "check.h"

TRACED static void leaf(void)
{
	KEEP();
}

TRACED static long step(long number)
{
	for (long i = 0; i < number % 4; i++)
		leaf();
	return number * number;
}

TRACED static void *work(void *unused)
{
	static volatile long sum;

	for (long i = 0; i < 200; i++)
		sum += step(i);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	(void)argv;
	CHECK(!pthread_create(&thread, NULL, work, NULL) && !pthread_join(thread, NULL));
	work(NULL);
	luge_mark("a mark");
	__xray_typedevent(7, "an event", 8);
	step(3);
	if (argc > 1)
		raise(SIGKILL);
}
