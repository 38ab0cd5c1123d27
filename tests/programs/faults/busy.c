/*
 * Usage: busy COUNTERS CALLS. Two steady threads make CALLS calls each, while short ones come and
 * go. Each counts an event in the shared file just after it has happened. It never exits by itself.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "check.h"

#define THREADS 2000
#define STEADY_THREADS 2

struct counter {
	volatile uint64_t tid;
	volatile uint64_t events;
};

static struct counter *counters;
static long steady_calls;

TRACED static void work(struct counter *counter)
{
	counter->events++;
}

UNTRACED static void *run(void *argument)
{
	struct counter *counter = argument;
	long index = counter - counters;
	long calls = index < STEADY_THREADS ? steady_calls : index * 37 % 600;

	counter->tid = (uint64_t)gettid();
	while (calls--) {
		work(counter);
		counter->events++;
	}
	return NULL;
}

UNTRACED int main(int argc, char **argv)
{
	size_t bytes = THREADS * sizeof(*counters);
	pthread_t threads[THREADS];
	int fd;

	CHECK(argc == 3);
	fd = open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600);
	CHECK(fd >= 0 && !ftruncate(fd, (off_t)bytes));
	counters = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(counters != MAP_FAILED);
	steady_calls = atol(argv[2]);
	CHECK(write(STDOUT_FILENO, "started\n", 8) == 8);
	for (int i = 0; i < THREADS; i++) {
		CHECK(!pthread_create(&threads[i], NULL, run, &counters[i]));
		if (i >= STEADY_THREADS)
			CHECK(!pthread_join(threads[i], NULL));
	}
	for (int i = 0; i < STEADY_THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
	return pause();
}
