// Nested calls on one thread, normal return from main.
// exit: 0
// calls: plain_outer=1000 plain_inner=3000

#include "check.h"

static volatile long outer, inner;

TRACED long plain_inner(long x)
{
	inner++;
	return x + 1;
}

TRACED long plain_outer(long x)
{
	outer++;
	return 2 * plain_inner(plain_inner(plain_inner(x)));
}

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(plain_outer(i) == 2 * (i + 3));
	CHECK(outer == 1000 && inner == 3000);
	puts("ok");
}
