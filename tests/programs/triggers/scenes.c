/* Calls for triggers to catch. The argument names the scene. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

static atomic_long spins;
static atomic_int done;

TRACED void step(void)
{
	KEEP();
}

TRACED void work(long steps)
{
	while (steps--)
		step();
	KEEP();
}

TRACED void nap(long microseconds)
{
	usleep(microseconds);
	KEEP();
}

TRACED void jumper(long microseconds)
{
	__attribute__((musttail)) return nap(microseconds);
}

void (*volatile handler)(long) = nap;

TRACED void dispatcher(long microseconds)
{
	__attribute__((musttail)) return handler(microseconds);
}

TRACED void spin(void)
{
	spins++;
}

TRACED static void *keep_spinning(void *unused)
{
	pthread_setname_np(pthread_self(), "spinner");
	while (!done)
		spin();
	return NULL;
}

/* Both threads wrap their rings at full speed, from the moment that `work` returns. */
static void busy(void)
{
	pthread_t spinner;

	CHECK(!pthread_create(&spinner, NULL, keep_spinning, NULL));
	while (spins < 200000)
		;
	work(20000);
	for (long i = 0; i < 3000000; i++)
		spin();
	done = 1;
	CHECK(!pthread_join(spinner, NULL));
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (!strcmp(argv[1], "busy"))
		busy();
	if (!strcmp(argv[1], "once"))
		work(20000);
	if (!strcmp(argv[1], "jump")) {
		nap(30000);
		jumper(30000);
	}
	for (int i = 0; i < 40 && !strcmp(argv[1], "often"); i++)
		nap(i ? 5000 : 200000);
	if (!strcmp(argv[1], "worse")) {
		nap(1);
		usleep(300000);
		nap(600000);
	}
	if (!strcmp(argv[1], "fork_midway")) {
		work(20000);
		if (fork()) {
			wait(NULL);
		} else {
			usleep(50000);
			work(10);
		}
	}
	if (!strcmp(argv[1], "fork")) {
		if (fork())
			wait(NULL);
		else
			work(10);
	}
	return 0;
}
