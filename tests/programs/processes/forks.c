/* Every way to make a process. */
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "processes/scenario.h"

#define CHILDREN 20

LEAF(before)
LEAF(in_child)
LEAF(in_parent)
LEAF(in_thread)
LEAF(in_new_image)

static char *new_image[] = {"/proc/self/exe", "new_image", NULL};
static pid_t (*make_process)(void) = fork;
static atomic_bool finished;
static volatile pid_t handler_child = -1;

UNTRACED static pid_t raw_clone(void)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

UNTRACED static void choose_fork(const char *name)
{
	if (!strcmp(name, "_Fork"))
		make_process = _Fork;
	if (!strcmp(name, "clone"))
		make_process = raw_clone;
}

TRACED static pid_t split(void)
{
	pid_t child = make_process();

	if (child)
		await_success(child);
	repeat(child ? in_parent : in_child, MANY_CALLS);
	KEEP();
	return child;
}

UNTRACED static void split_once(char **arguments)
{
	choose_fork(arguments[0]);
	repeat(before, 3);
	if (!split())
		exit(0);
}

/* With `busy`, the middle process makes a call of its own. */
TRACED static void detach(int busy)
{
	pid_t child = fork();

	if (child) {
		await_success(child);
		KEEP();
		return;
	}
	repeat(before, busy);
	split();
	exit(0);
}

UNTRACED static void fork_twice(char **arguments)
{
	detach(atoi(arguments[0]));
}

UNTRACED static void *spin(void *calls)
{
	for (; !finished; ++*(long *)calls) {
		in_thread();
		if (*(long *)calls % MANY_CALLS == 0)
			usleep(100);
	}
	return NULL;
}

UNTRACED static void *call_in_child(void *unused)
{
	repeat(in_child, 7);
	return unused;
}

UNTRACED static void fork_among_threads(char **arguments)
{
	long calls[2] = {0};
	pthread_t threads[2];

	(void)arguments;
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_create(&threads[i], NULL, spin, &calls[i]));
	for (int i = 0; i < CHILDREN; i++) {
		pid_t child = fork();

		if (!child) {
			repeat(in_child, MANY_CALLS);
			CHECK(!pthread_create(threads, NULL, call_in_child, NULL));
			CHECK(!pthread_join(threads[0], NULL));
			exit(0);
		}
		await_success(child);
	}
	finished = 1;
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_join(threads[i], NULL));
	dprintf(STDOUT_FILENO, "%ld ", calls[0] + calls[1]);
}

/* The child's first call is a new thread's, and only then comes the thread that forked. */
UNTRACED static void start_thread_first(char **arguments)
{
	pthread_t thread;
	pid_t child;

	choose_fork(arguments[0]);
	repeat(before, MANY_CALLS);
	child = make_process();
	if (child) {
		await_success(child);
		return;
	}
	CHECK(!pthread_create(&thread, NULL, call_in_child, NULL));
	CHECK(!pthread_join(thread, NULL));
	repeat(in_thread, MANY_CALLS);
	exit(0);
}

TRACED static void on_timer(int signal)
{
	(void)signal;
	handler_child = make_process();
	KEEP();
}

/* The child returns from the handler into whatever was interrupted, which is mostly the agent. */
UNTRACED static void fork_in_handler(char **arguments)
{
	long calls = 0;

	choose_fork(arguments[0]);
	CHECK(signal(SIGALRM, on_timer) != SIG_ERR);
	for (int i = 0; i < CHILDREN; i++) {
		handler_child = -1;
		ualarm(200, 0);
		for (; handler_child < 0; calls++)
			before();
		if (!handler_child) {
			repeat(in_child, MANY_CALLS);
			exit(0);
		}
		await_success(handler_child);
	}
	dprintf(STDOUT_FILENO, "%ld ", calls);
}

UNTRACED static void *vfork_and_exec(void *unused)
{
	/* NOLINTBEGIN(*vfork,*Vfork,bugprone-unsafe-functions,cert-msc*): on purpose */
	pid_t child = vfork();

	if (!child) {
		repeat(in_child, MANY_CALLS);
		execv(new_image[0], new_image);
		_exit(1);
	}
	/* NOLINTEND(*vfork,*Vfork,bugprone-unsafe-functions,cert-msc*) */
	await_success(child);
	repeat(in_parent, MANY_CALLS);
	return unused;
}

UNTRACED static void vfork_in_main(char **arguments)
{
	vfork_and_exec(arguments);
}

UNTRACED static void vfork_in_thread(char **arguments)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, vfork_and_exec, arguments));
	CHECK(!pthread_join(thread, NULL));
}

UNTRACED static void spawn(char **arguments)
{
	pid_t child;

	(void)arguments;
	CHECK(!posix_spawn(&child, new_image[0], NULL, NULL, new_image, environ));
	await_success(child);
	in_parent();
}

UNTRACED static void fork_and_exec(char **arguments)
{
	pid_t child = fork();

	(void)arguments;
	if (!child)
		CHECK(!execv(new_image[0], new_image));
	await_success(child);
	in_parent();
}

UNTRACED static void exec_self(char **arguments)
{
	(void)arguments;
	repeat(before, MANY_CALLS);
	CHECK(!execv(new_image[0], new_image));
}

UNTRACED static void be_new_image(char **arguments)
{
	(void)arguments;
	repeat(in_new_image, 5);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"split", split_once},
		{"twice", fork_twice},
		{"threads", fork_among_threads},
		{"thread_first", start_thread_first},
		{"handler", fork_in_handler},
		{"vfork", vfork_in_main},
		{"vfork_in_thread", vfork_in_thread},
		{"spawn", spawn},
		{"fork_and_exec", fork_and_exec},
		{"exec", exec_self},
		{"new_image", be_new_image},
		{0},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
	return 0;
}
