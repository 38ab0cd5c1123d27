/* At its first line of input it forks, with a handler that waits for another thread's dlopen(). */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "check.h"

static pthread_mutex_t plugins = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_loading, is_forking;

TRACED static void lock_plugins(void)
{
	sem_post(&is_forking);
	CHECK(!pthread_mutex_lock(&plugins));
}

UNTRACED static void unlock_plugins(void)
{
	pthread_mutex_unlock(&plugins);
}

UNTRACED static void *load(void *path)
{
	void *plugin;

	pthread_mutex_lock(&plugins);
	sem_post(&is_loading);
	CHECK(!sem_wait(&is_forking));
	plugin = dlopen(path, RTLD_NOW);
	unlock_plugins();
	return plugin;
}

UNTRACED int main(int argc, char **argv)
{
	pthread_t thread;
	void *plugin;
	pid_t child;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	CHECK(argc == 2 && !pthread_atfork(lock_plugins, unlock_plugins, unlock_plugins));
	dprintf(1, "%d\n", getpid());
	CHECK(getchar() == '\n');
	CHECK(!pthread_create(&thread, NULL, load, argv[1]) && !sem_wait(&is_loading));
	child = fork();
	if (!child)
		_exit(0);
	CHECK(waitpid(child, NULL, 0) == child && !pthread_join(thread, &plugin) && plugin);
	dprintf(1, "%d\n", ((int (*)(void))dlsym(plugin, "plug"))());
	return getchar() != EOF;
}
