/* Usage: varied THREADS CALLS. The calls come in an order that no compressor can predict. */
#include <pthread.h>
#include <stdlib.h>

#include "processes/scenario.h"

#define MAX_THREADS 8

LEAF(north)
LEAF(east)
LEAF(south)
LEAF(west)

static int calls;

UNTRACED static void *wander(void *unused)
{
	static void (*const directions[])(void) = {north, east, south, west};
	unsigned seed = 1;

	for (int i = 0; i < calls; i++)
		directions[rand_r(&seed) % 4]();
	return unused;
}

UNTRACED int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	int count;

	CHECK(argc == 3);
	count = atoi(argv[1]);
	calls = atoi(argv[2]);
	for (int i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, wander, NULL));
	for (int i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
	puts("ok");
	return 0;
}
