/* Calls far shorter and far longer than their events. The arguments are threads, and rounds. */
#include <pthread.h>
#include <stdlib.h>

#include "check.h"

enum {
	LEAVES = 1000,
	MAX_THREADS = 4
};

static long rounds;

TRACED void leaf(void)
{
	KEEP();
}

TRACED void loop(void)
{
	for (int i = 0; i < LEAVES; i++)
		leaf();
	KEEP();
}

TRACED void nap(void)
{
	usleep(20000);
	KEEP();
}

TRACED void *work(void *unused)
{
	for (long i = 0; i < rounds; i++)
		loop();
	nap();
	KEEP();
	return unused;
}

UNTRACED int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	long count;

	CHECK(argc == 3);
	count = strtol(argv[1], NULL, 10);
	rounds = strtol(argv[2], NULL, 10);
	CHECK(count <= MAX_THREADS);
	for (long i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, NULL));
	for (long i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
	return 0;
}
