/* Functions whose last act is a library call, or a call of a function in another object. */
#include <linux/futex.h>
#include <stdatomic.h>

#include "libcalls/libcalls.h"

int relay(int number);
int plain(int number);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_held;
static int word;

TRACED int nap(useconds_t microseconds)
{
	return usleep(microseconds);
}

TRACED int nap_through(useconds_t microseconds)
{
	return nap(microseconds + 1);
}

TRACED int take(void)
{
	return pthread_mutex_lock(&mutex);
}

TRACED long wake(void)
{
	return syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

TRACED long identify(void)
{
	return syscall(SYS_getpid);
}

/* It has the stack pointer of the call before it, and must not be taken for that one's callee. */
TRACED void after(void)
{
	KEEP();
}

UNTRACED static void *hold(void *nothing)
{
	CHECK(!pthread_mutex_lock(&mutex));
	is_held = true;
	await_sleep(getpid());
	CHECK(!usleep(50000) && !pthread_mutex_unlock(&mutex));
	return nothing;
}

UNTRACED static void take_held(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, hold, NULL));
	while (!is_held)
		sched_yield();
	CHECK(!take() && !pthread_mutex_unlock(&mutex));
}

UNTRACED static void shapes(void)
{
	for (int round = 0; round < 2; round++) {
		CHECK(!take() && !pthread_mutex_unlock(&mutex));
		after();
	}
	CHECK(!nap_through(0));
	after();
	CHECK(!wake());
	after();
	CHECK(identify() == getpid());
	after();
	take_held();
	CHECK(!take());
	after();
	KEEP();
}

UNTRACED static void slow_nap(void)
{
	CHECK(!nap_through(50000));
}

TRACED int to_traced(int number)
{
	return relay(number + 1);
}

TRACED int to_untraced(int number)
{
	return plain(number + 1);
}

UNTRACED static void unbound(void)
{
	for (int round = 0; round < 2; round++) {
		CHECK(to_traced(1) == 3);
		CHECK(to_untraced(1) == 4);
		after();
	}
}

SCENES(SCENE(shapes), SCENE(slow_nap), SCENE(take_held), SCENE(unbound))
