/*
 * Takes its arguments as steps, each a word and a number:
 *
 *   work N      makes N calls of work()
 *   burst N M   starts N threads that are alive at once, each of which makes M calls of brief()
 *   park N      starts N threads that make one call, of parked(), and stay in it
 *   allocate N  takes N MiB
 *   children N  forks N children, one after another, that make one call each
 *   toggle N    stops and starts recording N times, with one call of work() in each start
 *   leave 0     waits for the other threads to be gone, and then takes the slow path
 *   blocks 0    prints how many KiB its trace takes of the disk
 *   abort 0
 */
#include <glob.h>
#include <luge.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "check.h"

static pthread_barrier_t all;
static long brief_calls;

TRACED void work(void)
{
	KEEP();
}

TRACED void brief(void)
{
	KEEP();
}

TRACED void *parked(void *argument)
{
	pthread_barrier_wait(&all);
	pause();
	return argument;
}

UNTRACED static void *run_briefly(void *argument)
{
	for (long i = 0; i < brief_calls; i++)
		brief();
	pthread_barrier_wait(&all);
	return argument;
}

UNTRACED static pthread_t start_thread(void *(*function)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	CHECK(!pthread_create(&thread, &small, function, NULL));
	return thread;
}

UNTRACED static void burst(long count)
{
	static pthread_t threads[2000];

	pthread_barrier_init(&all, NULL, (unsigned)count);
	for (long i = 0; i < count; i++)
		threads[i] = start_thread(run_briefly);
	for (long i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

UNTRACED static void park(long count)
{
	pthread_barrier_init(&all, NULL, (unsigned)count + 1);
	for (long i = 0; i < count; i++)
		start_thread(parked);
	pthread_barrier_wait(&all);
}

UNTRACED static void fork_children(long count)
{
	for (long i = 0; i < count; i++) {
		int status;

		if (!fork()) {
			brief();
			_exit(0);
		}
		CHECK(wait(&status) > 0 && !status);
	}
}

UNTRACED static size_t count_tasks(void)
{
	glob_t tasks;
	size_t count;

	CHECK(!glob("/proc/self/task/*", 0, NULL, &tasks));
	count = tasks.gl_pathc;
	globfree(&tasks);
	return count;
}

/* pthread_join() returns a moment before the kernel lets go of the thread. */
UNTRACED static void await_reaping(size_t first_tasks)
{
	while (count_tasks() > first_tasks)
		usleep(1000);
	luge_mark("");
}

UNTRACED static void print_blocks(void)
{
	const char *path = getenv("LUGE_OUTPUT");
	struct stat status;

	CHECK(path && !stat(path, &status));
	printf("%lld\n", (long long)status.st_blocks / 2);
}

UNTRACED static void toggle(long count)
{
	for (long i = 0; i < count; i++) {
		CHECK(!luge_stop() && !luge_start());
		work();
	}
}

UNTRACED int main(int count, char **words)
{
	static void *volatile block;
	size_t first_tasks = count_tasks(); /* an emulator has threads of its own */

	for (int i = 1; i + 1 < count; i += 2) {
		const char *step = words[i];
		long number = atol(words[i + 1]);

		if (!strcmp(step, "work")) {
			while (number--)
				work();
		} else if (!strcmp(step, "burst")) {
			brief_calls = atol(words[++i + 1]);
			burst(number);
		} else if (!strcmp(step, "park")) {
			park(number);
		} else if (!strcmp(step, "allocate")) {
			free(block);
			block = malloc((size_t)number << 20);
			CHECK(block);
		} else if (!strcmp(step, "children")) {
			fork_children(number);
		} else if (!strcmp(step, "toggle")) {
			toggle(number);
		} else if (!strcmp(step, "leave")) {
			await_reaping(first_tasks);
		} else if (!strcmp(step, "blocks")) {
			print_blocks();
		} else {
			abort();
		}
	}
	puts("ok");
	return 0;
}
