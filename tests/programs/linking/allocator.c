/*
 * Has an allocator that registers its fork handlers when it is first called, and that knows the
 * agent's calls by their blocked signals. Runs a plugin, then forks, and prints how many calls the
 * agent made while the plugin was loaded.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>

#include "check.h"

void *__libc_malloc(size_t bytes), *__libc_calloc(size_t count, size_t bytes);

static bool is_set_up;
static _Thread_local volatile bool is_locked;
static _Thread_local volatile int agent_calls;

UNTRACED static void lock(void)
{
	is_locked = true;
}

UNTRACED static void unlock(void)
{
	is_locked = false;
}

UNTRACED static void enter(void)
{
	sigset_t mask;

	CHECK(!is_locked); /* a real allocator would hang */
	CHECK(!pthread_sigmask(SIG_BLOCK, NULL, &mask));
	agent_calls += sigismember(&mask, SIGUSR1);
	if (!is_set_up) {
		is_set_up = true;
		CHECK(!pthread_atfork(lock, unlock, unlock));
	}
}

UNTRACED void *malloc(size_t bytes)
{
	enter();
	return __libc_malloc(bytes);
}

UNTRACED void *calloc(size_t count, size_t bytes)
{
	enter();
	return __libc_calloc(count, bytes);
}

/* The helper's stack would be free in a child, and a thread that takes it over allocates nothing.
 */
UNTRACED static void grow_default_stack(void)
{
	pthread_attr_t attributes;

	CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, 64 << 20));
	CHECK(!pthread_setattr_default_np(&attributes));
}

UNTRACED int main(int argc, char **argv)
{
	void (*run)(void);
	void *plugin;
	pid_t child;
	int status;

	CHECK(argc > 1);
	agent_calls = 0;
	plugin = dlopen(argv[1], RTLD_NOW);
	CHECK(plugin);
	run = (void (*)(void))dlsym(plugin, "run");
	CHECK(run);
	run();
	dprintf(STDOUT_FILENO, "%d\n", agent_calls);

	grow_default_stack();
	child = fork();
	CHECK(!child || (child > 0 && waitpid(child, &status, 0) == child && !status));
	return 0;
}
