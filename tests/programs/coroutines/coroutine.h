/* Coroutines that any thread can resume, with untraced code for all their switching. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

#include "check.h"
#include "trees/switch_stack.h"

struct coroutine {
	void (*body)(struct coroutine *self);
	ucontext_t context, *home;
	void *sp, *home_sp;
};

/* Whether to switch without makecontext. */
static bool by_hand;
static _Thread_local struct coroutine *resumed;

UNTRACED static void suspend(struct coroutine *self)
{
	if (by_hand)
		switch_stack(&self->sp, self->home_sp);
	else
		CHECK(!swapcontext(&self->context, self->home));
}

UNTRACED static void resume(struct coroutine *coroutine)
{
	ucontext_t home;

	resumed = coroutine;
	coroutine->home = &home;
	if (by_hand)
		switch_stack(&coroutine->home_sp, coroutine->sp);
	else
		CHECK(!swapcontext(&home, &coroutine->context));
	coroutine->home = NULL;
}

UNTRACED static void start_coroutine(void)
{
	struct coroutine *self = resumed;

	self->body(self);
	suspend(self);
}

UNTRACED static void create(struct coroutine *coroutine, void (*body)(struct coroutine *),
			    char *stack, size_t bytes)
{
	coroutine->body = body;
	if (by_hand) {
		void **words = (void **)(stack + bytes) - START_WORDS;

		words[RETURN_WORD] = (void *)start_coroutine;
		coroutine->sp = (void *)words;
		return;
	}
	CHECK(!getcontext(&coroutine->context));
	coroutine->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
	makecontext(&coroutine->context, start_coroutine, 0);
}
