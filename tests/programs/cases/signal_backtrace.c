// An in-process sampling profiler: a fast timer whose handler calls backtrace(), so the
// unwinder starts from every instruction of a patched sled and of the tracer.
// arch: x86_64 aarch64 (ARM's exception tables describe only calls, so it fails untraced too)
// exit: 0
// calls: sampled_work=@
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>

#include "check.h"

static volatile long samples, work;

UNTRACED static void sample(int sig)
{
	void *frames[32];
	samples += backtrace(frames, 32) > 0;
}

TRACED long sampled_work(long x)
{
	work++;
	return x + 3;
}

int main(void)
{
	struct sigaction sa = {.sa_handler = sample, .sa_flags = SA_RESTART};
	struct itimerval on = {{0, 100}, {0, 100}}, off = {{0, 0}, {0, 0}};
	sample(0); // loads the unwinder outside the handler
	CHECK(!sigaction(SIGALRM, &sa, NULL) && !setitimer(ITIMER_REAL, &on, NULL));
	long x = 0, n = 0;
	for (; samples < 3000; n++)
		x = sampled_work(x);
	setitimer(ITIMER_REAL, &off, NULL);
	CHECK(x == 3 * n && work == n);
	printf("count sampled_work %ld\nok\n", n);
}
