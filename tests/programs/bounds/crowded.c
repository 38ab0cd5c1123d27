/*
 * Needs the agent while another thread's job has its workspace. Under a limit on address space
 * there is room for only one.
 *
 *   loader  calls traced functions under the loader's lock, which a thread that stops and starts
 *           recording needs too
 *   _Fork   makes children, in which the other thread's job never ends
 *   clone   does so by the system call
 */
#include <link.h>
#include <luge.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "check.h"

enum {
	LOADER_ROUNDS = 200,
	CHILDREN = 10,
};

static atomic_bool is_done;

TRACED void work(void)
{
	KEEP();
}

UNTRACED static void *toggle(void *argument)
{
	while (!is_done) {
		luge_stop();
		luge_start();
	}
	return argument;
}

UNTRACED static void *keep_marking(void *argument)
{
	while (!is_done)
		luge_mark("busy");
	return argument;
}

UNTRACED static int mark_in_loader(struct dl_phdr_info *info, size_t size, void *context)
{
	usleep(1000);
	luge_mark("in the loader");
	work();
	return 1;
}

UNTRACED static void run_child(const char *way)
{
	int status;

	if (!(strcmp(way, "clone") ? _Fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work();
		_exit(0);
	}
	CHECK(wait(&status) > 0 && !status);
}

UNTRACED int main(int count, char **words)
{
	const char *way = words[count - 1];
	int forks = strcmp(way, "loader");
	pthread_attr_t small;
	pthread_t thread;

	luge_mark("start");
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	CHECK(!pthread_create(&thread, &small, forks ? keep_marking : toggle, NULL));
	for (int i = 0; i < (forks ? CHILDREN : LOADER_ROUNDS); i++) {
		usleep(100);
		if (forks)
			run_child(way);
		else
			dl_iterate_phdr(mark_in_loader, NULL);
	}
	is_done = 1;
	CHECK(!pthread_join(thread, NULL));
	puts("ok");
	return 0;
}
