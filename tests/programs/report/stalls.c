/*
 * Usage: stalls MILLISECONDS [freeze]. Makes short calls for that long, with one long call of
 * request() among them. With "freeze", the whole process then stops until it gets SIGCONT.
 */
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "check.h"

enum {
	STALL_MS = 200,
	STEPS = 50,
};

static volatile unsigned long sink;

static UNTRACED long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

TRACED void step(void)
{
	for (int i = 0; i < 100; i++)
		sink++;
}

TRACED void stall(void)
{
	usleep(STALL_MS * 1000);
	KEEP();
}

TRACED void request(int stalls)
{
	for (int i = 0; i < STEPS; i++)
		step();
	if (stalls)
		stall();
	KEEP();
}

TRACED void freeze(void)
{
	raise(SIGSTOP);
	/* So that this call is still open when the sampler is back. */
	usleep(STALL_MS * 1000);
	KEEP();
}

TRACED void once(void)
{
	KEEP();
}

static UNTRACED void serve(long long ms)
{
	for (long long end = now_ms() + ms; now_ms() < end;)
		request(0);
}

int main(int argc, char **argv)
{
	long long ms = strtol(argv[1], NULL, 10);

	once();
	serve(ms / 2);
	request(1);
	serve(ms / 2);
	if (argc > 2)
		freeze();
	serve(ms / 10);
	return 0;
}
