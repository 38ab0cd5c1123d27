/*
 * tasks HOW COUNT [LIMIT]: has that many more tasks at once, from pthread_create, fork, vfork or
 * posix_spawn. With a limit, it first sets RLIMIT_NPROC to that.
 */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "check.h"

/* The tasks end when the standard input of each, a pipe, is closed. */
UNTRACED static void *await_end(void *argument)
{
	char byte;

	CHECK(!read(STDIN_FILENO, &byte, 1));
	return argument;
}

TRACED void add_task(const char *how, int write_end)
{
	char *cat[] = {"/bin/cat", NULL};
	pthread_t thread;
	pid_t pid = 1;

	if (!strcmp(how, "pthread_create")) {
		CHECK(!pthread_create(&thread, NULL, await_end, NULL));
	} else if (!strcmp(how, "posix_spawn")) {
		CHECK(!posix_spawn(&pid, cat[0], NULL, NULL, cat, environ));
	} else if (!strcmp(how, "vfork")) {
		/* NOLINTNEXTLINE(*-unsafe-functions,cert-msc*,clang-analyzer-*fork) */
		pid = vfork();
		if (!pid) {
			execv(cat[0], cat);
			_exit(1);
		}
	} else {
		pid = fork();
		if (!pid) {
			close(write_end);
			await_end(NULL);
			_exit(0);
		}
	}
	CHECK(pid > 0);
}

int main(int argc, char **argv)
{
	int ends[2];

	if (argc > 3) {
		rlim_t limit = strtoul(argv[3], NULL, 10);

		CHECK(!setrlimit(RLIMIT_NPROC, &(struct rlimit){limit, limit}));
	}
	CHECK(!pipe2(ends, O_CLOEXEC) && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
	for (long i = strtol(argv[2], NULL, 10); i; i--)
		add_task(argv[1], ends[1]);
	close(ends[1]);
	while (wait(NULL) > 0)
		;
	puts("ok");
}
