/* Signal handlers, on the thread's stack and on their own. */
#include <setjmp.h>
#include <signal.h>

#include "scenario.h"

enum {
	STACK_BYTES = 65536
};

static sigjmp_buf landing;
static volatile int escapes;
static char static_stack[STACK_BYTES];

LEAF(note)
LEAF(after)

TRACED void handler(int signal)
{
	note();
	if (escapes)
		siglongjmp(landing, 1);
}

TRACED void interrupted(void)
{
	CHECK(!raise(SIGUSR1));
	after();
	KEEP();
}

UNTRACED static void signal_twice(char *stack)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};

	CHECK(!stack || !sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL));
	CHECK(!sigaction(SIGUSR1, &action, NULL));
	for (volatile int i = 0; i < 2; i++) {
		if (!sigsetjmp(landing, 1))
			interrupted();
	}
	after();
	CHECK(!sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
}

TRACED void same_stack(void)
{
	signal_twice(NULL);
	KEEP();
}

TRACED void own_stack(void)
{
	signal_twice(static_stack);
	KEEP();
}

TRACED void in_frame(void)
{
	char stack[STACK_BYTES];

	signal_twice(stack);
}

TRACED void escaping(void)
{
	escapes = 1;
	signal_twice(static_stack);
	KEEP();
}
