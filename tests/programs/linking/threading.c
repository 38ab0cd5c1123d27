/* Checks os/threading.h, with a thread that the agent's pthread_create() would not see. */
#define LUGE_MACHINE_HEADER "os/x86_64.h"

#include "os/threading.h"

#include <threads.h>

#include "check.h"

static int ask(void *unused)
{
	(void)unused;
	return luge_is_single_threaded();
}

int main(void)
{
	thrd_t thread;
	int answer;

	CHECK(luge_is_single_threaded());
	CHECK(thrd_create(&thread, ask, NULL) == thrd_success && !luge_is_single_threaded());
	CHECK(thrd_join(thread, &answer) == thrd_success && !answer);
	puts("ok");
	return 0;
}
