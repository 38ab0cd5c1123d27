/* Children that die by SIGKILL at moments spread over the making of their traces. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"

TRACED void work(void)
{
	KEEP();
}

UNTRACED int main(int count, char **words)
{
	for (long i = 0; i < atol(words[1]); i++) {
		struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
		struct itimerspec delay = {.it_value.tv_nsec = 1000 + 2000 * i};
		timer_t timer;

		if (!fork()) {
			CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer));
			CHECK(!timer_settime(timer, 0, &delay, NULL));
			work();
			_exit(0);
		}
		CHECK(wait(NULL) > 0);
	}
	puts("ok");
	return 0;
}
