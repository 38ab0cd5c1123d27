/* Makes known numbers of calls, in ways that could lose or repeat some. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "processes/scenario.h"

LEAF(step)
LEAF(in_child)

#ifdef OTHER_BUILD
#define STEPS 999
#else
#define STEPS 1000
#endif

UNTRACED static void *run_steps(void *unused)
{
	repeat(step, STEPS);
	return unused;
}

UNTRACED static void run_threads(int count, void *(*body)(void *))
{
	pthread_t threads[16];

	for (int i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, body, NULL));
	for (int i = 0; i < count; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

/* So many threads, so many at a time. */
UNTRACED static void threads(char **arguments)
{
	for (int done = 0; done < atoi(arguments[0]); done += atoi(arguments[1]))
		run_threads(atoi(arguments[1]), run_steps);
}

UNTRACED static void killed(char **arguments)
{
	threads(arguments);
	raise(SIGKILL);
}

/* Says when it has made its calls, and goes on when its input ends. */
UNTRACED static void waiting(char **arguments)
{
	(void)arguments;
	repeat(step, STEPS);
	CHECK(write(STDOUT_FILENO, "\n", 1) == 1);
	CHECK(read(STDIN_FILENO, &(char){0}, 1) == 0);
}

UNTRACED static void forks(char **arguments)
{
	pid_t child;

	waiting(arguments);
	child = fork();
	if (!child) {
		repeat(in_child, STEPS);
		_exit(0);
	}
	repeat(step, STEPS);
	await_success(child);
}

/* The child's own trace is opened by a new thread, while the old one still has its old cursor. */
UNTRACED static void raw_fork(char **arguments)
{
	pid_t child;

	(void)arguments;
	repeat(step, STEPS);
	child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!child) {
		run_threads(1, run_steps);
		repeat(in_child, STEPS);
		_exit(0);
	}
	await_success(child);
}

/* Calls the function `plugin_step` of each library, after the thread already has counters. */
UNTRACED static void plugins(char **paths)
{
	for (; *paths; paths++) {
		void *library;

		step();
		library = dlopen(*paths, RTLD_NOW);
		CHECK(library);
		repeat((void (*)(void))dlsym(library, "plugin_step"), STEPS);
		step();
	}
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"threads", threads}, {"killed", killed},     {"waiting", waiting},
		{"forks", forks},     {"raw_fork", raw_fork}, {"plugins", plugins},
		{NULL, NULL},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
}
