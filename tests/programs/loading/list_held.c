/*
 * Calls dlsym while another thread holds the loader's list of objects, and again in a child forked
 * at that time, where nobody will ever release it. Untraced, neither call waits.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>

#include "check.h"

#define STEPS 10

static sem_t held;
static sem_t done;

UNTRACED static int hold(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)info;
	(void)size;
	(void)context;
	CHECK(!sem_post(&held) && !sem_wait(&done));
	return 1;
}

UNTRACED static void *iterate(void *unused)
{
	dl_iterate_phdr(hold, NULL);
	return unused;
}

UNTRACED static void run(void *plugin)
{
	CHECK(((int (*)(int))dlsym(plugin, "run"))(STEPS) == STEPS);
}

int main(int argc, char **argv)
{
	void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
	pthread_t thread;
	pid_t child;
	int status;

	CHECK(plugin && !sem_init(&held, 0, 0) && !sem_init(&done, 0, 0));
	CHECK(!pthread_create(&thread, NULL, iterate, NULL) && !sem_wait(&held));
	child = fork();
	run(plugin);
	if (!child)
		_exit(0);
	CHECK(waitpid(child, &status, 0) == child && status == 0);
	CHECK(!sem_post(&done) && !pthread_join(thread, NULL));
	puts("ok");
	return 0;
}
