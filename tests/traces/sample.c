/*
 * The program of the kept traces. It has calls on two threads, a wait for a lock, a text, a mark
 * and an event. With the argument "kill" it does more, and ends by SIGKILL.
 */
#include <luge.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

enum {
	STEPS = 400,
	STEPS_IF_KILLED = 14000,
	LEAF_TURNS = 2000,
	HOLD_US = 20000,
};

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;
static bool is_killed;
static _Thread_local volatile long sink;

TRACED void leaf(void)
{
	for (int i = 0; i < LEAF_TURNS; i++)
		sink++;
}

TRACED long step(long number)
{
	for (long i = 0; i < number % 4; i++)
		leaf();
	return number * number;
}

TRACED void *work(void *unused)
{
	pthread_mutex_lock(&table);
	sem_post(&is_held);
	usleep(HOLD_US);
	for (long i = 0; i < (is_killed ? STEPS_IF_KILLED : STEPS); i++)
		sink += step(i);
	pthread_mutex_unlock(&table);
	return unused;
}

TRACED void request(const char *key)
{
	pthread_mutex_lock(&table);
	luge_mark("a mark");
	__xray_typedevent(7, "an event", strlen("an event"));
	sink += step((long)strlen(key));
	pthread_mutex_unlock(&table);
	sink++;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	is_killed = argc > 1 && !strcmp(argv[1], "kill");
	sem_init(&is_held, 0, 0);
	if (pthread_create(&worker, NULL, work, NULL))
		return 1;
	sem_wait(&is_held);
	request("key");
	pthread_join(worker, NULL);
	return is_killed ? raise(SIGKILL) : 0;
}
