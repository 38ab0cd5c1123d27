/* One slow request for each way in which a lock can be held. The argument names the scene. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "check.h"

enum {
	HOLD_US = 150000
};

static pthread_mutex_t front = PTHREAD_MUTEX_INITIALIZER;
static struct {
	char padding[64];
	pthread_mutex_t mutex;
} store = {.mutex = PTHREAD_MUTEX_INITIALIZER};
static pthread_rwlock_t catalog = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t *on_heap;
static sem_t is_held;

UNTRACED static struct timespec in_microseconds(long microseconds)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_nsec += microseconds * 1000;
	time.tv_sec += time.tv_nsec / 1000000000;
	time.tv_nsec %= 1000000000;
	return time;
}

TRACED void linger(long microseconds)
{
	usleep(microseconds);
	KEEP();
}

TRACED void crunch(void)
{
	struct timespec now;

	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	while (!now.tv_sec && now.tv_nsec < HOLD_US * 1000L);
}

TRACED void take(pthread_mutex_t *mutex, int is_announced)
{
	CHECK(!pthread_mutex_lock(mutex));
	if (is_announced)
		sem_post(&is_held);
	KEEP();
}

TRACED void *sleeper(void *mutex)
{
	take(mutex, 1);
	linger(HOLD_US);
	pthread_mutex_unlock(mutex);
	return NULL;
}

TRACED void *cruncher(void *mutex)
{
	take(mutex, 1);
	crunch();
	pthread_mutex_unlock(mutex);
	return NULL;
}

UNTRACED void *stranger(void *mutex)
{
	CHECK(!pthread_mutex_lock(mutex));
	sem_post(&is_held);
	usleep(HOLD_US);
	pthread_mutex_unlock(mutex);
	return NULL;
}

TRACED void *middle(void *unused)
{
	take(&front, 1);
	take(&store.mutex, 0);
	pthread_mutex_unlock(&store.mutex);
	pthread_mutex_unlock(&front);
	return unused;
}

/* It gives up on the request's lock after the request has given up on this thread's. */
TRACED void *opponent(void *unused)
{
	struct timespec limit = in_microseconds(3 * HOLD_US);

	take(&front, 1);
	CHECK(pthread_mutex_timedlock(&store.mutex, &limit) == ETIMEDOUT);
	pthread_mutex_unlock(&front);
	return unused;
}

/* It is first in the queue behind a sleeper, and keeps the lock far longer than that. */
TRACED void *successor(void *mutex)
{
	sem_post(&is_held);
	take(mutex, 0);
	linger(3 * HOLD_US);
	pthread_mutex_unlock(mutex);
	return NULL;
}

TRACED void *editor(void *unused)
{
	CHECK(!pthread_rwlock_wrlock(&catalog));
	sem_post(&is_held);
	linger(HOLD_US);
	pthread_rwlock_unlock(&catalog);
	return unused;
}

TRACED void request(const char *scene)
{
	struct timespec limit = in_microseconds(HOLD_US);
	pthread_mutex_t *mutex = on_heap ? on_heap : &front;

	if (!strcmp(scene, "rwlock")) {
		CHECK(!pthread_rwlock_rdlock(&catalog));
	} else if (!strcmp(scene, "deadlock")) {
		CHECK(pthread_mutex_timedlock(&front, &limit) == ETIMEDOUT);
	} else {
		CHECK(!pthread_mutex_lock(mutex));
		pthread_mutex_unlock(mutex);
	}
	KEEP();
}

static pthread_t threads[2];
static int thread_count;

UNTRACED static void start(const char *name, void *(*run)(void *), void *argument)
{
	CHECK(!pthread_create(&threads[thread_count], NULL, run, argument));
	pthread_setname_np(threads[thread_count++], name);
	sem_wait(&is_held);
}

int main(int argc, char **argv)
{
	const char *scene = argv[argc - 1];

	sem_init(&is_held, 0, 0);
	for (int i = 0; i < 20; i++)
		request("");
	if (!strcmp(scene, "chain")) {
		start("sleeper", sleeper, &store.mutex);
		start("middle", middle, NULL);
	} else if (!strcmp(scene, "convoy")) {
		start("sleeper", sleeper, &front);
		start("successor", successor, &front);
		usleep(HOLD_US / 3);
	} else if (!strcmp(scene, "deadlock")) {
		take(&store.mutex, 0);
		start("opponent", opponent, NULL);
	} else if (!strcmp(scene, "rwlock")) {
		start("editor", editor, NULL);
	} else if (!strcmp(scene, "heap")) {
		on_heap = calloc(1, sizeof(pthread_mutex_t));
		CHECK(on_heap);
		start("cruncher", cruncher, on_heap);
	} else {
		start("stranger", stranger, &front);
	}
	request(scene);
	while (thread_count)
		pthread_join(threads[--thread_count], NULL);
	return 0;
}
