// A collector stops two threads with a signal: one may hold malloc's lock, and the other may be
// waiting for that lock inside fork(). Both must answer.
// exit: 0
// calls: world_stop=200

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "check.h"

static sem_t answers;
static atomic_bool stopped, done;
static pthread_t threads[2];

UNTRACED static void on_stop(int signal)
{
	sem_post(&answers);
	while (stopped)
		usleep(100);
	sem_post(&answers);
}

UNTRACED static void *allocate(void *unused)
{
	while (!done) {
		void *volatile block = malloc(5000);

		free(block);
	}
	return NULL;
}

UNTRACED static void *keep_forking(void *unused)
{
	while (!done) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		while (child > 0 && waitpid(child, NULL, 0) < 0)
			;
	}
	return NULL;
}

static void await_both(void)
{
	CHECK(!sem_wait(&answers) && !sem_wait(&answers));
}

TRACED void world_stop(void)
{
	stopped = true;
	CHECK(!pthread_kill(threads[0], SIGUSR1) && !pthread_kill(threads[1], SIGUSR1));
	await_both();
	stopped = false;
	await_both();
}

int main(void)
{
	sem_init(&answers, 0, 0);
	signal(SIGUSR1, on_stop);
	CHECK(!pthread_create(&threads[0], NULL, allocate, NULL));
	CHECK(!pthread_create(&threads[1], NULL, keep_forking, NULL));
	for (int i = 0; i < 200; i++) {
		usleep(500);
		world_stop();
	}
	done = true;
	CHECK(!pthread_join(threads[0], NULL) && !pthread_join(threads[1], NULL));
	puts("ok");
}
