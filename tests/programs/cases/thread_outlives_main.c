// The main thread leaves by pthread_exit. The process ends, and runs its exit handlers, when the
// last of its own threads does.
// exit: 0
// calls: in_main=100000 after_main=100000 at_end=1
#include <pthread.h>
#include <stdlib.h>

#include "check.h"

static pthread_t main_thread;

TRACED void in_main(void)
{
	KEEP();
}

TRACED void after_main(void)
{
	KEEP();
}

TRACED void at_end(void)
{
	puts("ok");
}

static void *outlive(void *argument)
{
	CHECK(!pthread_join(main_thread, NULL));
	for (int i = 0; i < 100000; i++)
		after_main();
	return argument;
}

int main(void)
{
	pthread_t thread;

	main_thread = pthread_self();
	CHECK(!atexit(at_end) && !pthread_create(&thread, NULL, outlive, NULL));
	for (int i = 0; i < 100000; i++)
		in_main();
	pthread_exit(NULL);
}
