// A 20 kHz SIGALRM and a SIGPROF interrupt a tight loop of traced calls (so mostly
// the tracer itself), and their handler makes traced calls.
// exit: 0
// calls: timer_work=@ timer_handler=@ timer_sample=@
#include <signal.h>
#include <sys/time.h>

#include "check.h"

static _Atomic long handled, samples;
static volatile long work;

TRACED void timer_sample(void)
{
	samples++;
}

TRACED void timer_handler(int sig)
{
	timer_sample();
	timer_sample();
	handled++;
}

TRACED long timer_work(long x)
{
	work++;
	return x + 3;
}

int main(void)
{
	struct sigaction sa = {.sa_handler = timer_handler, .sa_flags = SA_RESTART};
	struct itimerval on = {{0, 50}, {0, 50}}, off = {{0, 0}, {0, 0}};
	sigset_t both;
	CHECK(!sigaction(SIGALRM, &sa, NULL) && !sigaction(SIGPROF, &sa, NULL));
	CHECK(!setitimer(ITIMER_REAL, &on, NULL) && !setitimer(ITIMER_PROF, &on, NULL));
	long x = 0, n = 0;
	for (; handled < 400 || n < 20000; n++)
		x = timer_work(x);
	sigemptyset(&both);
	sigaddset(&both, SIGALRM);
	sigaddset(&both, SIGPROF);
	sigprocmask(SIG_BLOCK, &both, NULL);
	setitimer(ITIMER_REAL, &off, NULL);
	setitimer(ITIMER_PROF, &off, NULL);
	CHECK(x == 3 * n && work == n && samples == 2 * handled);
	printf("count timer_work %ld\ncount timer_handler %ld\ncount timer_sample %ld\nok\n", n,
	       (long)handled, (long)samples);
}
