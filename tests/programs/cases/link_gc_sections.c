// lld discards an unused instrumented function, and with it that function's sleds.
// flags: -fuse-ld=lld -ffunction-sections -fdata-sections -Wl,--gc-sections
// exit: 0
// calls: gc_outer=1000 gc_inner=2000

#include "check.h"

TRACED void gc_unused(void)
{
	puts("never");
}

static volatile long outer, inner;

TRACED long gc_inner(long x)
{
	inner++;
	return x + 1;
}

TRACED long gc_outer(long x)
{
	outer++;
	return 2 * gc_inner(gc_inner(x));
}

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(gc_outer(i) == 2 * (i + 2));
	CHECK(outer == 1000 && inner == 2000);
	puts("ok");
}
