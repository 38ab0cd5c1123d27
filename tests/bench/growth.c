/*
 * Small traces that are hard to read for their shape: many stacks, or many paths of calls.
 * Usage: growth finished|parked|resumed COROUTINES, or growth paths DEPTH.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
	STACK_BYTES = 32768
};

struct coroutine {
	char stack[STACK_BYTES];
	ucontext_t context;
};

#define TRACED __attribute__((noinline))
/* Keeps a call that does nothing from being dropped, and a last call from becoming a jump. */
#define KEEP() __asm__ volatile("")

static ucontext_t scheduler, *running;

TRACED static void leaf(void)
{
	KEEP();
}

TRACED static void finish(void)
{
	leaf();
	KEEP();
}

TRACED static void park(void)
{
	leaf();
	swapcontext(running, &scheduler);
	KEEP();
}

static void start(struct coroutine *coroutine, void (*body)(void))
{
	running = &coroutine->context;
	getcontext(running);
	running->uc_stack = (stack_t){.ss_sp = coroutine->stack, .ss_size = STACK_BYTES};
	running->uc_link = &scheduler;
	makecontext(running, body, 0);
	swapcontext(&scheduler, running);
}

/* All are started, each on a stack of its own, before any is resumed. */
static int run_coroutines(void (*body)(void), size_t count, bool resumes)
{
	struct coroutine *coroutines =
		mmap(NULL, count * sizeof(*coroutines), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (coroutines == MAP_FAILED) {
		perror("growth: mmap");
		return 1;
	}
	for (size_t i = 0; i < count; i++)
		start(&coroutines[i], body);
	for (size_t i = 0; resumes && i < count; i++)
		swapcontext(&scheduler, &coroutines[i].context);
	return 0;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by the depth */
static void branch(size_t depth);

TRACED static void left(size_t depth)
{
	branch(depth);
}

TRACED static void right(size_t depth)
{
	branch(depth);
}

/* Every call has a path of its own, and there are 2^depth calls of leaf(). */
__attribute__((always_inline)) static inline void branch(size_t depth)
{
	if (depth) {
		left(depth - 1);
		right(depth - 1);
	} else {
		leaf();
	}
	KEEP();
}
/* NOLINTEND(misc-no-recursion) */

int main(int argc, char **argv)
{
	const char *shape = argc == 3 ? argv[1] : "";
	size_t size = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;

	if (!strcmp(shape, "finished"))
		return run_coroutines(finish, size, false);
	if (!strcmp(shape, "parked"))
		return run_coroutines(park, size, false);
	if (!strcmp(shape, "resumed"))
		return run_coroutines(park, size, true);
	if (!strcmp(shape, "paths")) {
		branch(size);
		return 0;
	}
	fputs("usage: growth finished|parked|resumed COROUTINES, or growth paths DEPTH\n", stderr);
	return 2;
}
