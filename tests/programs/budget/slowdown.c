/*
 * Measures what tracing costs it, by doing the same work with sleds and without.
 * Usage: slowdown THREADS AT_ONCE. Prints, in nanoseconds, the processor time and the wall time
 * that tracing added to all threads, and the processor time and the wall time of the whole run.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "check.h"

enum {
	ROUNDS = 20,
	CALLS = 100000,
	MAX_THREADS = 4
};

static atomic_llong added_processor_ns, added_wall_ns, processor_ns;

TRACED void with_sleds(void)
{
	KEEP();
}

UNTRACED static void without_sleds(void)
{
	KEEP();
}

UNTRACED static long long ns_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

UNTRACED static void time_calls(void (*volatile function)(void), int sign)
{
	long long wall = ns_of(CLOCK_MONOTONIC), processor = ns_of(CLOCK_THREAD_CPUTIME_ID);

	for (int i = 0; i < CALLS; i++)
		function();
	added_processor_ns += sign * (ns_of(CLOCK_THREAD_CPUTIME_ID) - processor);
	added_wall_ns += sign * (ns_of(CLOCK_MONOTONIC) - wall);
}

UNTRACED static void *work(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		time_calls(with_sleds, 1);
		time_calls(without_sleds, -1);
	}
	processor_ns += ns_of(CLOCK_THREAD_CPUTIME_ID);
	return unused;
}

UNTRACED int main(int argc, char **argv)
{
	long long began_ns = ns_of(CLOCK_MONOTONIC);
	pthread_t threads[MAX_THREADS];
	long at_once;

	CHECK(argc == 3);
	at_once = strtol(argv[2], NULL, 10);
	CHECK(at_once > 0 && at_once <= MAX_THREADS);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left -= at_once) {
		for (long i = 0; i < at_once; i++)
			CHECK(!pthread_create(&threads[i], NULL, work, NULL));
		for (long i = 0; i < at_once; i++)
			CHECK(!pthread_join(threads[i], NULL));
	}
	printf("%lld %lld %lld %lld\n", (long long)added_processor_ns, (long long)added_wall_ns,
	       (long long)processor_ns, ns_of(CLOCK_MONOTONIC) - began_ns);
	return 0;
}
