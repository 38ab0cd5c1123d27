// Recovers from stack overflow, at every alignment, with the agent on its fast and slow paths. The
// last entry of a descent can fault in the trampoline, so descend() has no fixed count.
// exit: 0
// calls: on_overflow=1024 recovered=1024
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include "check.h"

enum {
	ROUNDS = 1024,
#ifdef __aarch64__
	STACK_BYTES = 131072 /* the least that a thread can have */
#else
	STACK_BYTES = 32768
#endif
};

static sigjmp_buf landing;
static volatile int endless = 1;

TRACED void on_overflow(int signal)
{
	siglongjmp(landing, 1);
}

TRACED void recovered(void)
{
	KEEP();
}

TRACED void descend(void)
{
	if (endless)
		descend();
	KEEP();
}

UNTRACED static void overflow(size_t padding)
{
	*(volatile char *)alloca(padding) = 0;
	if (!sigsetjmp(landing, 1))
		descend();
	recovered();
}

static void *run(void *argument)
{
	static char signal_stack[65536];

	CHECK(!sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof(signal_stack)},
			   NULL));
	for (size_t round = 0; round < ROUNDS; round++)
		overflow(16 + round % 256 * 16);
	return argument;
}

int main(void)
{
	struct sigaction action = {.sa_handler = on_overflow, .sa_flags = SA_ONSTACK};
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!sigaction(SIGSEGV, &action, NULL));
	CHECK(!pthread_attr_init(&attributes) &&
	      !pthread_attr_setstacksize(&attributes, STACK_BYTES));
	CHECK(!pthread_create(&thread, &attributes, run, NULL) && !pthread_join(thread, NULL));
	puts("ok");
}
