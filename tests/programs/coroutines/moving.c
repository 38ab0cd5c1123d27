/*
 * Usage: moving SCENARIO declared|by_hand. Threads resume a coroutine in turn. For each call of
 * await(), in order, it prints the entering thread and a time that is a little longer than the
 * call.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "coroutine.h"

enum {
	THREADS = 3,
	STEPS = 12,
	STEP_US = 2000,
	STACK_BYTES = 65536,
	FILLER_CALLS = 50000,
};

static _Alignas(16) char stacks[THREADS][STACK_BYTES];
static struct coroutine coroutines[THREADS];
static pthread_barrier_t turn;
static const char *scenario;

UNTRACED static bool is(const char *name)
{
	return !strcmp(scenario, name);
}

UNTRACED static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

TRACED void filler(void)
{
	KEEP();
}

TRACED void work(void)
{
	usleep(STEP_US / 2);
	KEEP();
}

TRACED int await(struct coroutine *self, int step)
{
	suspend(self);
	KEEP();
	return step + 100;
}

TRACED void body(struct coroutine *self)
{
	for (int step = 0; step < STEPS; step++) {
		pid_t thread = gettid();
		long long start = now_ns();

		CHECK(await(self, step) == step + 100);
		dprintf(1, "%d %lld\n", thread, now_ns() - start);
		work();
	}
	KEEP();
}

TRACED void abandoned(struct coroutine *self)
{
	await(self, 0);
	KEEP();
}

UNTRACED static void take_step(long me, int step)
{
	struct coroutine *coroutine = &coroutines[is("pinned") ? me : 0];

	if (is("reused"))
		create(coroutine, step < THREADS ? abandoned : body, stacks[0], STACK_BYTES);
	for (int i = 0; i <= (is("reused") && step == THREADS ? STEPS : 0); i++)
		resume(coroutine);
	usleep(STEP_US);
	/* The second thread's ring keeps nothing of its first turns. */
	for (int i = 0; is("overwritten") && step == STEPS / 3 && i < FILLER_CALLS; i++)
		filler();
}

UNTRACED static void *schedule(void *argument)
{
	long me = (long)argument;

	for (int step = 0; step <= (is("reused") ? THREADS : STEPS); step++) {
		if (step % THREADS == me || is("pinned"))
			take_step(me, step);
		pthread_barrier_wait(&turn);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	_Alignas(16) char in_frame[STACK_BYTES];
	pthread_t threads[THREADS];

	CHECK(argc == 3);
	scenario = argv[1];
	by_hand = !strcmp(argv[2], "by_hand");
	for (int i = 0; i < THREADS; i++)
		create(&coroutines[i], body, !i && is("in_frame") ? in_frame : stacks[i],
		       STACK_BYTES);
	CHECK(!pthread_barrier_init(&turn, NULL, THREADS));
	for (long i = 1; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, schedule, (void *)i));
	schedule(NULL);
	for (int i = 1; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	if (is("killed"))
		raise(SIGKILL);
	return 0;
}
