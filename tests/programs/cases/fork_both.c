// Parent and child both make calls; records buffered before the fork must appear once.
// exit: 0
// calls: fork_before=100 fork_child=2000 fork_parent=3000 fork_shared=200
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "check.h"

static volatile long n;

TRACED void fork_before(void)
{
	n++;
}

TRACED void fork_child(void)
{
	n++;
}

TRACED void fork_parent(void)
{
	n++;
}

TRACED void fork_shared(void)
{
	n++;
}

int main(void)
{
	int st;
	for (int i = 0; i < 100; i++)
		fork_before();
	pid_t p = fork();
	CHECK(p >= 0);
	for (int i = 0; i < 100; i++)
		fork_shared();
	if (!p) {
		for (int i = 0; i < 2000; i++)
			fork_child();
		exit(n == 2200 ? 7 : 1);
	}
	for (int i = 0; i < 3000; i++)
		fork_parent();
	CHECK(waitpid(p, &st, 0) == p && WIFEXITED(st) && WEXITSTATUS(st) == 7 && n == 3200);
	CHECK(wait(NULL) == -1 && errno == ECHILD); // no children but its own
	puts("ok");
}
