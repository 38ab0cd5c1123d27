/* Under swiftasynccall the callee pops its arguments, so a tail call can move the stack pointer. */
#include "scenario.h"

#define ASYNC TRACED __attribute__((swiftasynccall))

static volatile long sum;

LEAF(leaf)
LEAF(after)

ASYNC void last(void)
{
	leaf();
	KEEP();
}

ASYNC void many(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
	sum = a + b + c + d + e + f + g + h + i + j;
	return last();
}

ASYNC void few(void)
{
	return many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
}

TRACED void shifting(void)
{
	few();
	CHECK(sum == 55);
	after();
	KEEP();
}
