// abort() from inside a traced frame.
// exit: signal 6
// calls: abort_work=1000 abort_last=1
#include <stdlib.h>

#include "check.h"

static volatile long n;

TRACED void abort_work(void)
{
	n++;
}

TRACED void abort_last(void)
{
	abort();
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		abort_work();
	CHECK(n == 1000);
	puts("ok");
	fflush(stdout);
	abort_last();
	return 1;
}
