#include "os/signals.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include "os/syscall.h"

static luge_signal_set only(int signal)
{
	return UINT64_C(1) << (signal - 1);
}

luge_signal_set luge_signals_block(void)
{
	luge_signal_set blocked = ~only(SIGSYS);
	luge_signal_set previous = 0;

	LUGE_SYSCALL(rt_sigprocmask, SIG_BLOCK, &blocked, &previous, sizeof(blocked));
	return previous;
}

void luge_signals_restore(luge_signal_set mask)
{
	LUGE_SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
}

luge_signal_set luge_signals_pending(void)
{
	luge_signal_set pending = 0;

	LUGE_SYSCALL(rt_sigpending, &pending, sizeof(pending));
	return pending;
}

void luge_signals_consume_for(int error, luge_signal_set pending_before)
{
	static const struct timespec no_wait;
	luge_signal_set raised = only(error == -EPIPE ? SIGPIPE : SIGXFSZ) & ~pending_before;

	if ((error == -EPIPE || error == -EFBIG) && raised)
		LUGE_SYSCALL(rt_sigtimedwait, &raised, NULL, &no_wait, sizeof(raised));
}

bool luge_signals_admit_sandbox(void)
{
	luge_signal_set blocked = 0;

	LUGE_SYSCALL(rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof(blocked));
	return !(blocked & only(SIGSYS));
}

luge_signal_set luge_signals_leave_to_program(bool admit_sandbox)
{
	luge_signal_set blocked = ~(only(__SIGRTMIN + 1) | (admit_sandbox ? only(SIGSYS) : 0));
	luge_signal_set previous = 0;

	LUGE_SYSCALL(rt_sigprocmask, SIG_SETMASK, &blocked, &previous, sizeof(blocked));
	return previous;
}

bool luge_signals_are_on_their_stack(void)
{
	stack_t stack;

	stack.ss_flags = 0;
	LUGE_SYSCALL(sigaltstack, NULL, &stack);
	return stack.ss_flags & SS_ONSTACK;
}
