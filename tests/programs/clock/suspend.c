/*
 * Plays a suspend in a time namespace of its own: CLOCK_MONOTONIC moves by the first argument, in
 * milliseconds, against the cycle counter, while the program sleeps for the second. It prints the
 * nanoseconds, by that clock, of that call and of the shortest and the longest call of timed().
 * With a third argument it ends by SIGKILL.
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "check.h"

#define MILLISECOND 1000000LL
#define SECOND (1000 * MILLISECOND)

static long long shortest = SECOND * SECOND, longest;

UNTRACED static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* Returns how long it took by its own measure, which is a little less than its caller's. */
TRACED long long timed(void)
{
	long long start = now();

	usleep(2000);
	return now() - start;
}

UNTRACED static void make_calls(int count)
{
	for (int i = 0; i < count; i++) {
		long long start = now(), inside = timed(), outside = now() - start;

		shortest = inside < shortest ? inside : shortest;
		longest = outside > longest ? outside : longest;
	}
}

TRACED void suspended(long long shift_ns, long long sleep_ns)
{
	long long seconds = shift_ns / SECOND - (shift_ns % SECOND < 0);
	int offsets;

	if (unshare(CLONE_NEWTIME))
		_exit(77);
	offsets = open("/proc/self/timens_offsets", O_WRONLY);
	CHECK(dprintf(offsets, "monotonic %lld %lld\n", seconds, shift_ns - seconds * SECOND) > 0);
	usleep((useconds_t)(sleep_ns / 1000));
	CHECK(!setns(open("/proc/self/ns/time_for_children", O_RDONLY), CLONE_NEWTIME));
}

int main(int count, char **words)
{
	long long start;

	make_calls(20);
	start = now();
	suspended(atoll(words[1]) * MILLISECOND, atoll(words[2]) * MILLISECOND);
	printf("%lld ", now() - start);
	make_calls(50);
	printf("%lld %lld\n", shortest, longest);
	fflush(stdout);
	if (count > 3)
		raise(SIGKILL);
	return 0;
}
