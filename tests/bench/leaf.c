/*
 * The worst case for a tracer: a loop around a function that does nothing.
 * Usage: leaf [CALLS_PER_THREAD [THREADS]]. Prints nanoseconds per call.
 *
 * With -DFLOOR each call reads the cycle counter twice, the least that timing it can cost.
 * With -DMARK=TEXT each call makes that mark, and with -DARGUMENT=TEXT it is given that text.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef MARK
#include <luge.h>
#endif

enum {
	MAX_THREADS = 1024
};

static long calls = 10000000;

static inline __attribute__((always_inline)) void read_counter_for_floor(void)
{
#ifdef FLOOR
	__asm__ volatile("rdtsc" : : : "rax", "rdx");
#else
	__asm__ volatile("");
#endif
}

#ifdef ARGUMENT
static __attribute__((noinline)) unsigned leaf(unsigned x, const char *text)
{
	__asm__ volatile("" : : "r"(text));
	return x * 2654435761U + 1;
}

static const char *volatile argument = ARGUMENT;
#define leaf(x) leaf(x, argument)
#else
static __attribute__((noinline)) unsigned leaf(unsigned x)
{
#ifdef MARK
	luge_mark(MARK);
#endif
	read_counter_for_floor();
	x = x * 2654435761U + 1;
	read_counter_for_floor();
	return x;
}
#endif

static __attribute__((noinline)) void *spin(void *result)
{
	unsigned x = 1;

	for (long i = 0; i < calls; i++)
		x = leaf(x);
	/* Volatile, or the compiler would drop the arithmetic that nothing reads. */
	*(volatile unsigned *)result = x;
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t ids[MAX_THREADS];
	static unsigned results[MAX_THREADS];
	long threads = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	struct timespec start, end;
	double elapsed_ns;

	if (argc > 1)
		calls = strtol(argv[1], NULL, 10);
	if (calls < 1 || threads < 1 || threads > MAX_THREADS) {
		fputs("usage: leaf [CALLS_PER_THREAD [THREADS]]\n", stderr);
		return 2;
	}
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 1; i < threads; i++) {
		if (pthread_create(&ids[i], NULL, spin, &results[i])) {
			fputs("leaf: cannot start a thread\n", stderr);
			return 1;
		}
	}
	spin(&results[0]);
	for (long i = 1; i < threads; i++)
		pthread_join(ids[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);
	elapsed_ns =
		(double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
	printf("%.2f\n", elapsed_ns / (double)calls);
	return 0;
}
