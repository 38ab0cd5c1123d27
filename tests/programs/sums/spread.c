/*
 * Usage: spread THREADS. All threads are alive at once, and each calls 1,000 functions nine times,
 * for different lengths of time. It prints the most memory that the process has had, in KiB.
 */
#include <pthread.h>

#include "peak_memory.h"

#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define FIFTY(X, n, a, b, c, d, e) TEN(X, n##a) TEN(X, n##b) TEN(X, n##c) TEN(X, n##d) TEN(X, n##e)
#define HUNDRED(X, n) FIFTY(X, n, 0, 1, 2, 3, 4) FIFTY(X, n, 5, 6, 7, 8, 9)
#define HALF(X, a, b, c, d, e) HUNDRED(X, a) HUNDRED(X, b) HUNDRED(X, c) HUNDRED(X, d) HUNDRED(X, e)
#define THOUSAND(X) HALF(X, 0, 1, 2, 3, 4) HALF(X, 5, 6, 7, 8, 9)

#define DEFINE(n)                                        \
	TRACED void spin_##n(int turns)                  \
	{                                                \
		for (volatile int i = 0; i < turns; i++) \
			KEEP();                          \
	}
#define CALL(n) spin_##n(turns);

enum {
	THREADS_MAX = 100
};

THOUSAND(DEFINE)

static pthread_barrier_t all_alive;

UNTRACED static void *run(void *argument)
{
	for (int turns = 1; turns <= 256; turns *= 2) {
		THOUSAND(CALL)
	}
	pthread_barrier_wait(&all_alive);
	return argument;
}

int main(int argc, char **argv)
{
	unsigned count = argc == 2 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
	pthread_t threads[THREADS_MAX];

	CHECK(count && count <= THREADS_MAX && !pthread_barrier_init(&all_alive, NULL, count));
	for (unsigned i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, run, NULL));
	for (unsigned i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
	print_peak_memory();
	return 0;
}
