/* Tail calls. Built with -Os, at which a compiler makes conditional ones. */
#include <signal.h>
#include <sys/time.h>

#include "scenario.h"

void in_library(void);
void pong(long count);

LEAF(leaf)
LEAF(after)

TRACED void last(void)
{
	leaf();
	KEEP();
}

TRACED void middle(void)
{
	last();
}

TRACED void first(void)
{
	leaf();
	middle();
}

TRACED void direct(void)
{
	first();
	after();
	KEEP();
}

UNTRACED void untraced(void)
{
	KEEP();
}

void (*pointer)(void) = last;
void (*table[])(void) = {untraced, last};

TRACED void by_register(void (*function)(void))
{
	function();
}

TRACED void by_pointer(void)
{
	pointer();
}

TRACED void by_table(void (**functions)(void), long index)
{
	functions[index]();
}

TRACED void indirect(void)
{
	by_register(last);
	by_pointer();
	by_table(table, 1);
	by_table(table, 0);
	last();
	KEEP();
}

TRACED void by_plt(void)
{
	in_library();
}

TRACED void across_objects(void)
{
	by_plt();
	after();
	by_plt();
	KEEP();
}

TRACED void to_untraced(void)
{
	untraced();
}

TRACED int to_libc(void)
{
	return getpid();
}

TRACED void leaving(void)
{
	to_untraced();
	after();
	CHECK(to_libc() > 0);
	after();
	KEEP();
}

TRACED void gate(int open)
{
	if (open)
		leaf();
}

TRACED void conditional(void)
{
	for (volatile int i = 0; i < 3; i++)
		gate(i == 1);
	after();
	KEEP();
}

TRACED void ping(long count)
{
	KEEP();
	if (count)
		pong(count - 1);
}

TRACED void pong(long count)
{
	KEEP();
	ping(count);
}

TRACED void endless(void)
{
	static volatile long count = 100000;

	ping(count);
	after();
	KEEP();
}

static volatile int ticks;

TRACED void tick(int signal)
{
	ticks++;
}

TRACED void under_signals(void)
{
	CHECK(signal(SIGALRM, tick) != SIG_ERR);
	while (ticks < 300) {
		int seen = ticks;

		CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20}}, NULL));
		for (int i = 0; i < 500; i++)
			middle();
		while (ticks == seen)
			;
	}
}
