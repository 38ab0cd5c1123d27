// Blocks all signals and waits for them. A thread of the agent's that took one would kill the
// process, and the slow path must leave the mask and the pending set alone.
// exit: 0
// calls: between_signals=300000
#include <signal.h>

#include "check.h"

TRACED void between_signals(void)
{
	KEEP();
}

int main(void)
{
	const int signals[] = {SIGTERM, SIGINT, SIGPIPE, SIGXFSZ, SIGSYS, SIGRTMIN};
	sigset_t all, pending = {0}; /* the kernel fills only its start */

	sigfillset(&all);
	sigemptyset(&pending); /* the kernel fills only its start */
	CHECK(!sigprocmask(SIG_BLOCK, &all, NULL));
	for (int round = 0; round < 30; round++) {
		int sent = signals[round % 6], received;

		CHECK(!kill(getpid(), sent));
		for (int i = 0; i < 10000; i++)
			between_signals();
		CHECK(!sigpending(&pending) && sigismember(&pending, sent));
		CHECK(!sigwait(&all, &received) && received == sent);
		CHECK(!sigpending(&pending) && sigisemptyset(&pending));
	}
	puts("ok");
}
