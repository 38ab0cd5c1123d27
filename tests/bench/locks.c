/*
 * Updates a hash table under a mutex that no other thread wants. A second thread exists, since the
 * C library skips the atomic instructions without one. Usage: locks THOUSANDS_OF_UPDATES.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
	BUCKETS = 4096,
	KEY_BYTES = 64,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t buckets[BUCKETS];

static __attribute__((noinline)) uint64_t hash(const char *key, int length)
{
	uint64_t sum = UINT64_C(14695981039346656037);

	for (int i = 0; i < length; i++)
		sum = (sum ^ (unsigned char)key[i]) * UINT64_C(1099511628211);
	return sum;
}

static __attribute__((noinline)) uint64_t update(long number)
{
	char key[KEY_BYTES];
	int length = snprintf(key, sizeof(key), "customers/%ld/orders/%ld", number % 977, number);
	uint64_t count;

	pthread_mutex_lock(&mutex);
	count = ++buckets[hash(key, length) % BUCKETS];
	pthread_mutex_unlock(&mutex);
	return count;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	uint64_t sum = 0;

	if (argc != 2 || pthread_create(&thread, NULL, idle, NULL)) {
		fputs("usage: locks THOUSANDS_OF_UPDATES\n", stderr);
		return 2;
	}
	for (long i = 1000 * strtol(argv[1], NULL, 10); i > 0; i--)
		sum += update(i);
	printf("%llu\n", (unsigned long long)sum);
	return 0;
}
