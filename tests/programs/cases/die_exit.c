// _exit from inside a traced frame: no exit handlers run.
// exit: 3
// calls: uexit_work=1000 uexit_last=1

#include "check.h"

static volatile long n;

TRACED void uexit_work(void)
{
	n++;
}

TRACED void uexit_last(void)
{
	_exit(3);
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		uexit_work();
	CHECK(n == 1000);
	puts("ok");
	fflush(stdout);
	uexit_last();
	return 1;
}
