// SIGKILL, as from the OOM killer: nothing in the process gets to run.
// exit: signal 9
// calls: kill_work=1000 kill_last=1
#include <signal.h>

#include "check.h"

static volatile long n;

TRACED void kill_work(void)
{
	n++;
}

TRACED void kill_last(void)
{
	kill(getpid(), SIGKILL);
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		kill_work();
	CHECK(n == 1000);
	puts("ok");
	fflush(stdout);
	kill_last();
	return 1;
}
