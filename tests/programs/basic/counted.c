/*
 * Two named threads call into a library, and count for themselves. The optional argument is the
 * number of rounds.
 */
#include <pthread.h>
#include <stdlib.h>

#include "check.h"

long library_step(long value);

static long rounds = 1000;
static _Atomic long odd, even;

TRACED void on_odd(void)
{
	odd++;
}

TRACED void on_even(void)
{
	even++;
}

TRACED static void *work(void *name)
{
	long value = *(const unsigned char *)name;

	pthread_setname_np(pthread_self(), name);
	for (long i = 0; i < rounds; i++) {
		value = library_step(value);
		(value >> 16 & 1 ? on_odd : on_even)();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	if (argc > 1)
		rounds = atol(argv[1]);
	CHECK(!pthread_create(&threads[0], NULL, work, "alpha"));
	CHECK(!pthread_create(&threads[1], NULL, work, "beta"));
	CHECK(!pthread_join(threads[0], NULL) && !pthread_join(threads[1], NULL));
	printf("%ld %ld\n", odd, even);
}
