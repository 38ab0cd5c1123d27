/*
 * More scenes for LUGE_BUDGET, named by the first argument. Each goes on until a function's entry
 * sled has changed, so none depends on how soon the helper thread runs.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "budget/sleds.h"

enum {
	PATIENCE_SECONDS = 60,
	STALL_US = 150000,
};

static long calls;

TRACED void leaf(void)
{
	KEEP();
}

TRACED void *request(void *unused)
{
	/* So the thread's second event is of a function that cannot be muted. */
	CHECK(write(-1, "", 0) < 0);
	for (long i = 0; i < calls; i++)
		leaf();
	return unused;
}

TRACED void step(long microseconds)
{
	if (microseconds)
		usleep(microseconds);
	KEEP();
}

TRACED void transaction(long steps, long microseconds)
{
	while (steps--)
		step(microseconds);
	KEEP();
}

UNTRACED static void serve(bool forks)
{
	pthread_t thread;

	if (!forks) {
		CHECK(!pthread_create(&thread, NULL, request, NULL) && !pthread_join(thread, NULL));
	} else if (fork()) {
		wait(NULL);
	} else {
		request(NULL);
		_exit(0);
	}
}

/* Each stall is longer than the one before, and so is news whatever the machine has added. */
UNTRACED static void stall_after_muting(time_t deadline)
{
	struct sled sled = sled_at((uintptr_t)step);

	while (!is_muted(&sled))
		transaction(100000, 0);
	for (long us = STALL_US; is_muted(&sled); us *= 5) {
		CHECK(time(NULL) < deadline);
		transaction(1, us);
		for (int i = 0; i < 20 && is_muted(&sled); i++)
			usleep(10000);
	}
	transaction(1, STALL_US);
}

int main(int argc, char **argv)
{
	time_t deadline = time(NULL) + PATIENCE_SECONDS;
	struct sled sled;

	if (!strcmp(argv[1], "stall")) {
		stall_after_muting(deadline);
		return 0;
	}
	CHECK(argc == 4);
	calls = atol(argv[2]);
	sled = sled_at(!strcmp(argv[3], "leaf") ? (uintptr_t)leaf : (uintptr_t)request);
	while (!is_muted(&sled)) {
		CHECK(time(NULL) < deadline);
		serve(!strcmp(argv[1], "fork"));
	}
	return 0;
}
