// 100,000 live frames. The store after the call keeps it from becoming a loop.
// exit: 0
// calls: deep_down=100000 deep_bottom=1

#include "check.h"

static volatile long in, out;

TRACED long deep_bottom(void)
{
	return in;
}

TRACED long deep_down(long n)
{
	in++;
	long r = n == 1 ? deep_bottom() : deep_down(n - 1);
	out++;
	return r + 1;
}

int main(void)
{
	CHECK(deep_down(100000) == 200000 && in == 100000 && out == 100000);
	puts("ok");
}
