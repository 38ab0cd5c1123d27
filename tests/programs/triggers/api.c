/* Uses luge.h, and prints what each call returned. It is strict C89, and C++ too. */
#include <luge.h>
#include <stdio.h>

static volatile int calls;

__attribute__((noinline)) static void before(void)
{
	calls++;
}

__attribute__((noinline)) static void during(void)
{
	calls++;
}

__attribute__((noinline)) static void after(void)
{
	calls++;
}

int main(void)
{
	int started, snapped, stopped;

	before();
	luge_mark("too early");
	errno = 1234;
	started = luge_start();
	during();
	luge_mark("half way");
	during();
	snapped = luge_snapshot();
	during();
	stopped = luge_stop();
	after();
	printf("%d %d %d %d\n", started, snapped, stopped, errno);
	return dlerror() != NULL;
}
