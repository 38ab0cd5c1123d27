/*
 * Many short threads, a few alive at a time.
 * Usage: churn THREADS ALIVE CALLS_PER_THREAD
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	MAX_ALIVE = 64
};

static long calls;
static pthread_barrier_t all_alive;

static __attribute__((noinline)) void leaf(void)
{
	__asm__ volatile("");
}

static void *work(void *unused)
{
	for (long i = 0; i < calls; i++)
		leaf();
	/* Or the scheduler would decide how many overlap, and a longer run would see more. */
	pthread_barrier_wait(&all_alive);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t ids[MAX_ALIVE];
	long threads = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
	long alive = argc == 4 ? strtol(argv[2], NULL, 10) : 0;

	if (alive < 1 || alive > MAX_ALIVE || threads % alive) {
		fputs("usage: churn THREADS ALIVE CALLS_PER_THREAD; ALIVE divides THREADS\n",
		      stderr);
		return 2;
	}
	calls = strtol(argv[3], NULL, 10);
	pthread_barrier_init(&all_alive, NULL, (unsigned)alive);
	for (long started = 0; started < threads; started += alive) {
		for (long i = 0; i < alive; i++) {
			if (pthread_create(&ids[i], NULL, work, NULL)) {
				fputs("churn: cannot start a thread\n", stderr);
				return 1;
			}
		}
		for (long i = 0; i < alive; i++)
			pthread_join(ids[i], NULL);
	}
	return 0;
}
