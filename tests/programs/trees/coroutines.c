/* Two coroutines take turns, on stacks of several kinds. */
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

#include "scenario.h"
#include "switch_stack.h"

enum {
	STACK_BYTES = 65536
};

static ucontext_t scheduler, contexts[2];
static void *scheduler_sp, *saved_sps[2];
static int running, by_hand;

LEAF(ping)
LEAF(pong)
LEAF(after)

TRACED void yield(void)
{
	if (by_hand)
		switch_stack(&saved_sps[running], scheduler_sp);
	else
		CHECK(!swapcontext(&contexts[running], &scheduler));
	KEEP();
}

TRACED void resume(int which)
{
	running = which;
	if (by_hand)
		switch_stack(&scheduler_sp, saved_sps[which]);
	else
		CHECK(!swapcontext(&scheduler, &contexts[which]));
	KEEP();
}

TRACED void first(void)
{
	ping();
	yield();
	ping();
	KEEP();
}

TRACED void second(void)
{
	pong();
	yield();
	pong();
	KEEP();
}

UNTRACED static void start(void)
{
	(running ? second : first)();
	if (by_hand)
		switch_stack(&saved_sps[running], scheduler_sp);
}

UNTRACED static void create(int which, char *stack)
{
	CHECK(stack);
	if (by_hand) {
		void **words = (void **)(stack + STACK_BYTES) - START_WORDS;

		words[RETURN_WORD] = (void *)start;
		saved_sps[which] = (void *)words;
		return;
	}
	CHECK(!getcontext(&contexts[which]));
	contexts[which].uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
	contexts[which].uc_link = &scheduler;
	makecontext(&contexts[which], start, 0);
}

UNTRACED static void take_turns(char *stacks, int turns)
{
	create(0, stacks);
	create(1, stacks + STACK_BYTES);
	for (int turn = 0; turn < turns; turn++)
		resume(turn % 2);
	after();
	KEEP();
}

TRACED void on_heap(void)
{
	char *stacks = malloc(2 * STACK_BYTES);

	take_turns(stacks, 4);
	free(stacks);
	KEEP();
}

TRACED void in_frame(void)
{
	_Alignas(16) char stacks[2 * STACK_BYTES];

	take_turns(stacks, 4);
}

TRACED void switched_by_hand(void)
{
	by_hand = 1;
	on_heap();
	KEEP();
}

TRACED void abandon(void)
{
	_Alignas(16) char stacks[2 * STACK_BYTES];

	take_turns(stacks, 2);
}

/* Its frame puts the call where a coroutine's stack was. */
TRACED void reuse(void)
{
	char filler[STACK_BYTES + STACK_BYTES / 2];

	__asm__ volatile("" : : "r"(filler) : "memory");
	after();
	KEEP();
}

TRACED void abandoned(void)
{
	abandon();
	reuse();
	KEEP();
}

TRACED void *finish(void *argument)
{
	resume(0);
	return argument;
}

TRACED void migrated(void)
{
	static _Alignas(16) char stack[STACK_BYTES];
	pthread_t thread;

	create(0, stack);
	resume(0);
	CHECK(!pthread_create(&thread, NULL, finish, NULL) && !pthread_join(thread, NULL));
}
