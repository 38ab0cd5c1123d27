/*
 * A timer interrupts calls, and its handler takes a backtrace(). Prints how many of those that
 * began in the agent reached the caller, and how many did not.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "check.h"

enum {
	MAX_FRAMES = 64,
	INTERRUPTED_FRAME = 2, /* after the handler, and the code that it returns to */
	SIGNALS = 600,
};

static volatile int signals, whole, broken;
static void *outer_address;

TRACED void leaf(void)
{
	KEEP();
}

TRACED void jumps(void)
{
	leaf();
}

UNTRACED static void on_timer(int signal)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);
	Dl_info place;

	signals++;
	CHECK(count < MAX_FRAMES);
	if (count <= INTERRUPTED_FRAME || !dladdr(frames[INTERRUPTED_FRAME], &place) ||
	    !strstr(place.dli_fname, "luge.so"))
		return;
	while (count && frames[count - 1] != outer_address)
		count--;
	*(count ? &whole : &broken) += 1;
}

UNTRACED static void outer(void)
{
	outer_address = __builtin_return_address(0);
	while (signals < SIGNALS) {
		int seen = signals;

		CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 200}}, NULL));
		while (signals == seen)
			jumps();
	}
}

UNTRACED int main(void)
{
	void *frame;

	backtrace(&frame, 1); /* loads the unwinder outside the handler */
	CHECK(signal(SIGALRM, on_timer) != SIG_ERR);
	outer();
	printf("%d %d %d\n", signals, whole, broken);
	return 0;
}
