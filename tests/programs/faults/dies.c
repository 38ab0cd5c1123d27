/* Dies in the way that its argument names, while a second thread waits inside a call. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

#include "processes/scenario.h"

LEAF(work)
LEAF(last_words)

static sem_t parked;
static int *volatile nowhere;

TRACED static void *park(void *unused)
{
	CHECK(!sem_post(&parked));
	while (pause())
		;
	return unused;
}

TRACED static void die(const char *how)
{
	last_words();
	if (!strcmp(how, "kill"))
		CHECK(!raise(SIGKILL));
	if (!strcmp(how, "segv"))
		*nowhere = 1;
	if (!strcmp(how, "abort"))
		abort();
	_exit(3);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	CHECK(argc == 2 && !sem_init(&parked, 0, 0));
	CHECK(!pthread_create(&thread, NULL, park, NULL) && !sem_wait(&parked));
	repeat(work, MANY_CALLS);
	die(argv[1]);
}
