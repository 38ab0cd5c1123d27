/*
 * Stops and starts recording as often as the first argument says, and then forks a child that can
 * have no trace of its own and does so as often as the second says.
 */
#include <luge.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "check.h"

TRACED void work(void)
{
	KEEP();
}

UNTRACED static void toggle(long count)
{
	for (long i = 0; i < count; i++) {
		luge_stop();
		luge_start();
		work();
	}
}

UNTRACED int main(int count, char **words)
{
	int status;

	CHECK(count == 3);
	toggle(atol(words[1]));
	if (!fork()) {
		CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
		toggle(atol(words[2]));
		_exit(0);
	}
	CHECK(wait(&status) > 0 && !status);
	puts("ok");
	return 0;
}
