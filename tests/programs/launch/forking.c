/* Forks a child that starts a thread. With an argument, the main thread leaves by pthread_exit. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "check.h"

TRACED void step(void)
{
	KEEP();
}

static void *work(void *argument)
{
	for (int i = 0; i < 10000; i++)
		step();
	return argument;
}

static void finish(void)
{
	char *volatile text = malloc(8);

	free(text);
	puts("ok");
}

int main(int argc, char **argv)
{
	pid_t child = fork();
	pthread_t thread;
	int status;

	if (!child) {
		CHECK(!pthread_create(&thread, NULL, work, NULL) && !pthread_join(thread, NULL));
		_exit(0);
	}
	work(NULL);
	CHECK(waitpid(child, &status, 0) == child && !status);
	CHECK(!atexit(finish));
	if (argc > 1)
		pthread_exit(NULL);
}
