/*
 * The executable has an allocator of its own, which must not be entered twice. The one thread is
 * nearly always inside it, until SIGUSR1 has it wait for its input to end.
 */
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>

#include "check.h"

void *__libc_calloc(size_t count, size_t bytes);
void __libc_free(void *block);

static _Thread_local int is_inside;
static volatile sig_atomic_t may_rest;

TRACED void *calloc(size_t count, size_t bytes)
{
	CHECK(!is_inside++);
	for (volatile int i = 0; i < 10000; i++)
		;
	is_inside--;
	return __libc_calloc(count, bytes);
}

UNTRACED static void rest(int signal)
{
	may_rest = signal;
}

UNTRACED int main(void)
{
	char byte;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGUSR1, rest);
	for (dprintf(1, "%d\n", getpid()); !may_rest;)
		__libc_free(calloc(1, 1));
	CHECK(!read(0, &byte, 1));
	dprintf(1, "ok\n");
	return 0;
}
