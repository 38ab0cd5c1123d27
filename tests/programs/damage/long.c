/*
 * long THREADS ROUNDS [kill|fork|endless]: threads that each call outer() so many times. Then it is
 * killed, or a forked child does the same, or the threads begin again without end.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

enum {
	THREADS_MAX = 1000
};

static long rounds;
static bool is_endless;

TRACED static void inner(void)
{
	KEEP();
}

TRACED static void outer(void)
{
	inner();
	KEEP();
}

TRACED static void *work(void *unused)
{
	do {
		for (long i = 0; i < rounds; i++)
			outer();
	} while (is_endless && !usleep(1000));
	return unused;
}

TRACED static void run_threads(long count)
{
	static pthread_t threads[THREADS_MAX];

	CHECK(count <= THREADS_MAX);
	for (long i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, NULL));
	for (long i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

int main(int argc, char **argv)
{
	const char *ending = argc > 3 ? argv[3] : "";
	long count = strtol(argv[1], NULL, 10);

	rounds = strtol(argv[2], NULL, 10);
	is_endless = !strcmp(ending, "endless");
	run_threads(count);
	if (!strcmp(ending, "kill"))
		raise(SIGKILL);
	if (!strcmp(ending, "fork")) {
		if (fork())
			CHECK(wait(NULL) > 0);
		else
			work(NULL);
	}
	return 0;
}
