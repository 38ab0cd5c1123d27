// Link-time optimisation: the linker generates the code and the sleds.
// flags: -flto
// fails: arm (GNU ld 2.40 stops with an internal error on this program)
// exit: 0
// calls: lto_outer=1000 lto_inner=2000

#include "check.h"

static volatile long outer, inner;

TRACED long lto_inner(long x)
{
	inner++;
	return x + 1;
}

TRACED long lto_outer(long x)
{
	outer++;
	return 2 * lto_inner(lto_inner(x));
}

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(lto_outer(i) == 2 * (i + 2));
	CHECK(outer == 1000 && inner == 2000);
	puts("ok");
}
