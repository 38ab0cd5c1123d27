/* Programs whose profiles are known: each scenario takes a number. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "processes/scenario.h"

enum {
	THREADS = 2
};

LEAF(leaf)
LEAF(never_called)

TRACED static void round_of_calls(void)
{
	leaf();
	leaf();
	KEEP();
}

TRACED static void right(int levels);

/* Every call below these two is on a path of its own. */
TRACED static void left(int levels) /* NOLINT(misc-no-recursion) */
{
	if (levels > 1) {
		left(levels - 1);
		right(levels - 1);
	}
	KEEP();
}

TRACED static void right(int levels) /* NOLINT(misc-no-recursion) */
{
	if (levels > 1) {
		right(levels - 1);
		left(levels - 1);
	}
	KEEP();
}

TRACED static void nap(useconds_t microseconds)
{
	usleep(microseconds);
	KEEP();
}

UNTRACED static void rounds(char **arguments)
{
	repeat(round_of_calls, atoi(arguments[0]));
}

UNTRACED static void branches(char **arguments)
{
	left(atoi(arguments[0]));
}

UNTRACED static void naps(char **arguments)
{
	for (; *arguments; arguments++)
		nap((useconds_t)atoi(*arguments));
}

/* How many rounds each lane has finished, in the file that is standard input. */
static _Atomic long long *finished;
static int rounds_per_thread;

UNTRACED static void *run_rounds(void *count)
{
	for (int i = 0; i < rounds_per_thread; i++) {
		round_of_calls();
		++*(_Atomic long long *)count;
	}
	return NULL;
}

UNTRACED static void *run_lane(void *count)
{
	pthread_t thread;

	while (!pthread_create(&thread, NULL, run_rounds, count))
		CHECK(!pthread_join(thread, NULL));
	abort();
}

/* Each lane runs one thread after another, of so many rounds, until the process is killed. */
UNTRACED static void endless(char **arguments)
{
	pthread_t lane;

	rounds_per_thread = atoi(arguments[0]);
	finished = mmap(NULL, THREADS * sizeof(*finished), PROT_READ | PROT_WRITE, MAP_SHARED,
			STDIN_FILENO, 0);
	CHECK(finished != MAP_FAILED);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&lane, NULL, run_lane, (void *)&finished[i]));
	pause();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"rounds", rounds},
		{"branches", branches},
		{"naps", naps},
		{"endless", endless},
		{0},
	};

	if (argc < 2)
		never_called();
	else
		play(scenarios, argv);
	KEEP();
	return 0;
}
