// A timer's handler leaves by siglongjmp 100,000 times, mostly out of the agent. Memory must not
// grow with that. The interrupted function has no fixed count.
// slow: yes
// exit: 0
// calls: escape=100000 landed=100000
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "check.h"

enum {
	JUMPS = 100000,
	WARM_UP_JUMPS = 20000,
	GROWTH_MAX_KIB = 1024
};

static sigjmp_buf landing;
static volatile long jumps, warm_kib;

TRACED void interrupted(void)
{
	KEEP();
}

TRACED void landed(void)
{
	jumps++;
}

TRACED void escape(int signal)
{
	siglongjmp(landing, 1);
}

UNTRACED static long peak_kib(void)
{
	struct rusage usage;

	CHECK(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_maxrss;
}

int main(void)
{
	CHECK(signal(SIGALRM, escape) != SIG_ERR);
	if (sigsetjmp(landing, 1))
		landed();
	if (jumps == WARM_UP_JUMPS)
		warm_kib = peak_kib();
	if (jumps < JUMPS) {
		CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5}}, NULL));
		for (;;)
			interrupted();
	}
	CHECK(peak_kib() - warm_kib < GROWTH_MAX_KIB);
	puts("ok");
}
