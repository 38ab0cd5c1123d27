// A timer's handler unwinds to main from wherever it lands. That includes the end of the fast
// trampoline and of the slow path, which single-stepping cannot reach.
// arch: x86_64 aarch64 (ARM's exception tables describe only calls, so it fails untraced too)
// exit: 0
// calls: profiled_outer=@ profiled_inner=@ sample=@
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>

#include "check.h"

enum {
	MAX_FRAMES = 32,
	SAMPLES = 1500
};

static volatile long samples;
static void *volatile address_in_main;

TRACED void profiled_inner(void)
{
	KEEP();
}

TRACED void profiled_outer(void)
{
	profiled_inner();
}

TRACED void sample(int signal)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	while (count && frames[count - 1] != address_in_main)
		count--;
	CHECK(count);
	if (++samples == SAMPLES)
		CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
}

UNTRACED static long profile(void)
{
	long calls = 0;

	address_in_main = __builtin_return_address(0);
	CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL));
	for (; samples < SAMPLES; calls++)
		profiled_outer();
	return calls;
}

int main(void)
{
	void *frame;
	long calls;

	backtrace(&frame, 1); /* loads the unwinder outside the handler */
	CHECK(signal(SIGALRM, sample) != SIG_ERR);
	calls = profile();
	printf("count profiled_outer %ld\ncount profiled_inner %ld\ncount sample %ld\nok\n", calls,
	       calls, samples);
}
