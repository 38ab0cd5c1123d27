/* Says that it is ready, and exits with the number of the first signal that it gets. */
#include <signal.h>

#include "check.h"

int main(void)
{
	sigset_t all;
	int signal;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	dprintf(1, "ready\n");
	CHECK(!sigwait(&all, &signal));
	return signal;
}
