/* Marks, events and details together, and details under a storm of signals. */
#include <luge.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "processes/scenario.h"

#define FIXED __attribute__((weak)) TRACED

static char large[5000];

/* Clang has no event sleds for 32-bit ARM, and for AArch64 it drops unoptimised ones. */
#ifdef __arm__
#define __xray_customevent(...) KEEP()
#define __xray_typedevent(...) KEEP()
#endif

#ifdef __x86_64__
__attribute__((optnone))
#endif
TRACED long
send(const char *payload, long bytes)
{
	__xray_customevent(payload, bytes);
	return bytes;
}

FIXED int speak(int end, char letter)
{
	luge_mark("hello");
	send("a\0\"\\\xff\xc3\xa9", 7);
	__xray_typedevent(513, "typed", 5);
	send(large, sizeof(large));
	send(NULL, 8);
	return -end - letter;
}

UNTRACED static void notes(char **arguments)
{
	(void)arguments;
	memset(large, 'x', sizeof(large));
	speak(-7, 'A');
}

static sigjmp_buf escape;
static volatile sig_atomic_t signals;

FIXED long echo(long a, long b, long c, long d, long e, long f)
{
	return a + b + c + d + e + f;
}

LEAF(plain)

/* Every other time it leaves no slot, and never returns. */
UNTRACED static void interrupt(int number)
{
	(void)number;
	if (++signals % 2)
		siglongjmp(escape, 1);
	echo(-1, -1, -1, -1, -1, -1);
}

UNTRACED static void storm(char **arguments)
{
	static long round;

	(void)arguments;
	if (!sigsetjmp(escape, 1))
		CHECK(signal(SIGALRM, interrupt) != SIG_ERR &&
		      !setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL));
	while (signals < 200 && round < 100000) {
		long value = ++round;

		plain();
		echo(value, value, value, value, value, value);
	}
	signal(SIGALRM, SIG_IGN);
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"notes", notes}, {"storm", storm}, {NULL, NULL}};

	CHECK(argc > 1);
	play(scenarios, argv);
}
