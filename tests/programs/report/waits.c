/*
 * Threads that work, sleep, idle, wait for a lock and compete for a core. It prints the processor
 * time of compute(), the wall time of nap(), and the thread id of the lock's holder.
 *
 * Arguments: how many times as long to take, and optionally one of these words:
 *   unseen   the idle thread waits in a system call that no library function makes
 *   forever  goes on working and sleeping until it is killed
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "check.h"

static long long unit_ns = 30000000;
static const char *variant = "";
static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;
static atomic_int writer_tid, rival_is_done;
static int silent_pipe[2];

UNTRACED static long long now_ns(clockid_t clock)
{
	struct timespec now;

	CHECK(!clock_gettime(clock, &now));
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

UNTRACED static void spin(long long ns)
{
	for (long long end = now_ns(CLOCK_THREAD_CPUTIME_ID) + ns;
	     now_ns(CLOCK_THREAD_CPUTIME_ID) < end;)
		continue;
}

TRACED void compute(void)
{
	spin(unit_ns);
	KEEP();
}

TRACED int nap(void)
{
	return usleep((useconds_t)(2 * unit_ns / 1000));
}

TRACED void jump_out(void)
{
	spin(unit_ns / 10);
}

TRACED void idle(void)
{
	char byte;

	CHECK(!sem_post(&started));
	if (!strcmp(variant, "unseen")) {
		static FILE *stream;

		stream = fdopen(silent_pipe[0], "r");
		CHECK(stream);
		fgetc(stream);
	}
	CHECK(read(silent_pipe[0], &byte, 1) == 1);
}

UNTRACED static void *run_idler(void *unused)
{
	idle();
	return unused;
}

/* glibc's lock word is 2 once some thread waits for the mutex. */
TRACED void checkpoint(void)
{
	CHECK(!sem_post(&started));
	while (__atomic_load_n(&table.__data.__lock, __ATOMIC_RELAXED) != 2)
		usleep(100);
	usleep((useconds_t)(unit_ns / 1000));
	KEEP();
}

UNTRACED static void *run_writer(void *unused)
{
	writer_tid = gettid();
	CHECK(!pthread_mutex_lock(&table));
	checkpoint();
	CHECK(!pthread_mutex_unlock(&table));
	return unused;
}

TRACED void look_up(void)
{
	CHECK(!pthread_mutex_lock(&table) && !pthread_mutex_unlock(&table));
}

UNTRACED static void *run_rival(void *unused)
{
	CHECK(!sem_post(&started));
	while (!rival_is_done)
		continue;
	return unused;
}

TRACED void compete(void)
{
	spin(unit_ns);
	KEEP();
}

UNTRACED static pthread_t start(void *(*run)(void *))
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, run, NULL) && !sem_wait(&started));
	return thread;
}

UNTRACED static void share_a_core(void)
{
	cpu_set_t cores;
	pthread_t rival;

	CPU_ZERO(&cores);
	CPU_SET(sched_getcpu(), &cores);
	CHECK(!sched_setaffinity(0, sizeof(cores), &cores));
	rival = start(run_rival);
	compete();
	rival_is_done = 1;
	CHECK(!pthread_join(rival, NULL));
}

int main(int argc, char **argv)
{
	long long compute_ns, nap_ns;
	pthread_t writer;

	unit_ns *= atoi(argv[1]);
	variant = argc > 2 ? argv[2] : "";
	CHECK(!pipe(silent_pipe) && !sem_init(&started, 0, 0));
	start(run_idler);
	do {
		compute_ns = -now_ns(CLOCK_THREAD_CPUTIME_ID);
		compute();
		compute_ns += now_ns(CLOCK_THREAD_CPUTIME_ID);
		nap_ns = -now_ns(CLOCK_MONOTONIC);
		nap();
		nap_ns += now_ns(CLOCK_MONOTONIC);
		dprintf(1, "%lld %lld ", compute_ns, nap_ns);
	} while (!strcmp(variant, "forever"));
	jump_out();
	writer = start(run_writer);
	look_up();
	CHECK(!pthread_join(writer, NULL));
	share_a_core();
	dprintf(1, "%d\n", writer_tid);
	_exit(0);
}
