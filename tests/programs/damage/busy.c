/* Threads that make known calls. With an argument, it is killed while they are all alive. */
#include <pthread.h>
#include <signal.h>

#include "check.h"

enum {
	THREADS = 2,
	ROUNDS = 700,
};

static pthread_barrier_t done;

TRACED static void inner(void)
{
	KEEP();
}

TRACED static void outer(void)
{
	inner();
	KEEP();
}

TRACED static void *work(void *stay)
{
	for (int i = 0; i < ROUNDS; i++)
		outer();
	pthread_barrier_wait(&done);
	if (stay)
		pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	CHECK(!pthread_barrier_init(&done, NULL, THREADS + 1));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, work, argv[1]));
	pthread_barrier_wait(&done);
	if (argc > 1)
		raise(SIGKILL);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	return 0;
}
