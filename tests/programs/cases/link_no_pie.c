// A fixed-address executable, more than 2 GiB away from every shared library.
// flags: -fno-pie -no-pie
// exit: 0
// calls: nopie_outer=1000 nopie_inner=2000

#include "check.h"

static volatile long outer, inner;

TRACED long nopie_inner(long x)
{
	inner++;
	return x + 1;
}

TRACED long nopie_outer(long x)
{
	outer++;
	return 2 * nopie_inner(nopie_inner(x));
}

int main(void)
{
	CHECK((unsigned long)nopie_outer < 1ul << 31);
	for (long i = 0; i < 1000; i++)
		CHECK(nopie_outer(i) == 2 * (i + 2));
	CHECK(outer == 1000 && inner == 2000);
	puts("ok");
}
