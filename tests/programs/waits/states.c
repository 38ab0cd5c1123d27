/* Threads that run, wait for a core and block, in known ways. The argument names the scene. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"

enum {
	NAP_MS = 100,
	EXCHANGES = 3000,
	NEWCOMERS = 200,
};

static atomic_bool is_over;
static int pipes[2][2];

UNTRACED static long microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

UNTRACED static void burn(long us)
{
	for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + us;
	     microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 1000; i++)
			KEEP();
}

/* No library call that luge records is involved. */
UNTRACED static void block(long us)
{
	syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = us * 1000},
		NULL);
}

UNTRACED static void stay_on_this_core(void)
{
	cpu_set_t cores;

	CPU_ZERO(&cores);
	CPU_SET(sched_getcpu(), &cores);
	CHECK(!sched_setaffinity(0, sizeof(cores), &cores));
}

UNTRACED static void *hog(void *unused)
{
	while (!is_over)
		;
	return unused;
}

#define DEFINE(name, action)   \
	TRACED void name(void) \
	{                      \
		action;        \
		KEEP();        \
	}

DEFINE(spin, burn(NAP_MS * 1000L))
DEFINE(nap, block(NAP_MS * 1000L))
DEFINE(crowded, burn(NAP_MS * 1000L))
DEFINE(slice, burn(200))
DEFINE(doze, usleep(300))
DEFINE(first_nap, usleep(2000))
DEFINE(first_spin, burn(2000))
DEFINE(leaf, (void)0)

/* Returns a time that the call has taken at least. */
TRACED long request(void)
{
	long start = microseconds(CLOCK_MONOTONIC);

	for (int i = 0; i < 200; i++)
		leaf();
	return microseconds(CLOCK_MONOTONIC) - start;
}

TRACED void *cruncher(void *unused)
{
	for (int i = 0; i < 1500; i++)
		slice();
	return unused;
}

TRACED void *dozer(void *unused)
{
	for (int i = 0; i < 600; i++) {
		doze();
		slice();
	}
	return unused;
}

TRACED void *talker(void *side)
{
	char byte = 0;

	for (int i = 0; i < EXCHANGES; i++) {
		CHECK(!side || read(pipes[1][0], &byte, 1) == 1);
		burn(30);
		CHECK(write(pipes[!side][1], &byte, 1) == 1);
		CHECK(side || read(pipes[0][0], &byte, 1) == 1);
	}
	return NULL;
}

UNTRACED static void mix(void)
{
	void *(*const kinds[])(void *) = {cruncher, cruncher, dozer, talker, talker};
	pthread_t threads[5];

	CHECK(!pipe(pipes[0]) && !pipe(pipes[1]));
	stay_on_this_core();
	for (int i = 0; i < 5; i++)
		CHECK(!pthread_create(&threads[i], NULL, kinds[i], i == 4 ? pipes : NULL));
	for (int i = 0; i < 5; i++)
		pthread_join(threads[i], NULL);
}

/* Prints how many requests surely took over 1.5 ms, and how many may have taken over 0.5 ms. */
UNTRACED static void count_stalls(void)
{
	int counts[2] = {0};

	for (int i = 0; i < 20000; i++) {
		long start = microseconds(CLOCK_MONOTONIC);

		counts[0] += request() > 1500;
		counts[1] += microseconds(CLOCK_MONOTONIC) - start > 500;
	}
	printf("%d %d\n", counts[0], counts[1]);
}

UNTRACED static void beside_a_hog(void (*work)(void))
{
	pthread_t thread;

	stay_on_this_core();
	CHECK(!pthread_create(&thread, NULL, hog, NULL));
	work();
	is_over = 1;
	pthread_join(thread, NULL);
}

/* Each child is preempted as it begins to record, or soon after. */
UNTRACED static void start_newcomers(void (*first_call)(void))
{
	pid_t parent = getpid(), child;

	stay_on_this_core();
	if (!fork()) {
		while (getppid() == parent)
			;
		_exit(0);
	}
	for (int i = 0; i < NEWCOMERS; i++) {
		child = fork();
		if (!child) {
			burn(15L * i);
			first_call();
			_exit(0);
		}
		CHECK(waitpid(child, NULL, 0) == child);
	}
}

int main(int argc, char **argv)
{
	const char *scene = argv[argc - 1];

	if (!strcmp(scene, "mix")) {
		mix();
	} else if (!strcmp(scene, "stalls")) {
		beside_a_hog(count_stalls);
	} else if (!strcmp(scene, "first_nap")) {
		start_newcomers(first_nap);
	} else if (!strcmp(scene, "first_spin")) {
		start_newcomers(first_spin);
	} else if (!strcmp(scene, "fork") && fork()) {
		wait(NULL);
	} else {
		spin();
		nap();
		beside_a_hog(crowded);
		if (!strcmp(scene, "kill"))
			raise(SIGKILL);
	}
	return 0;
}
