/* Frames that longjmp and pthread_exit skip, and very many that nothing does. */
#include <pthread.h>
#include <setjmp.h>

#include "scenario.h"

static jmp_buf landing;
static volatile int always = 1;

LEAF(after)

TRACED void fail(void)
{
	if (always)
		longjmp(landing, 1);
}

TRACED void attempt(void)
{
	fail();
	KEEP();
}

TRACED void retries(void)
{
	for (volatile int i = 0; i < 3; i++) {
		if (!setjmp(landing))
			attempt();
	}
	after();
	KEEP();
}

TRACED void returns_at_once(void)
{
	if (!setjmp(landing))
		attempt();
	KEEP();
}

TRACED void dive(int depth, int calls_after)
{
	if (!depth)
		fail();
	else if (depth != 2 || !setjmp(landing))
		dive(depth - 1, calls_after);
	if (calls_after)
		after();
	KEEP();
}

TRACED void recursive(void)
{
	dive(3, 1);
	dive(3, 0);
	KEEP();
}

TRACED void quit(void)
{
	pthread_exit(NULL);
}

TRACED void *worker(void *argument)
{
	quit();
	return argument;
}

TRACED void thread_exits(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, worker, NULL) && !pthread_join(thread, NULL));
}

TRACED void *large_frame(void *argument)
{
	char filler[65536];

	__asm__ volatile("" : : "r"(filler) : "memory");
	retries();
	return argument;
}

TRACED void given_stack(void)
{
	static _Alignas(4096) char stack[8 << 20];
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!pthread_attr_init(&attributes));
	CHECK(!pthread_attr_setstack(&attributes, stack, sizeof(stack)));
	CHECK(!pthread_create(&thread, &attributes, large_frame, NULL));
	CHECK(!pthread_join(thread, NULL));
}

TRACED void down(int depth, void (*bottom)(void))
{
	if (depth > 1)
		down(depth - 1, bottom);
	else
		bottom();
	KEEP();
}

TRACED void deep(void)
{
	if (!setjmp(landing))
		down(100000, fail);
	down(100000, after);
	KEEP();
}
