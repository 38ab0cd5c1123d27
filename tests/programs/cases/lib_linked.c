// Calls into a linked instrumented library, which calls back.
// lib: linked
// exit: 0
// calls: linked_api=1000 linked_helper=2000 linked_callback=1000

#include "check.h"

long linked_api(long x, long (*cb)(long));
static volatile long n;

TRACED long linked_callback(long x)
{
	n++;
	return x * 2;
}

int main(void)
{
	for (long i = 0; i < 1000; i++)
		CHECK(linked_api(i, linked_callback) == 2 * (i + 1) + 1);
	CHECK(n == 1000);
	puts("ok");
}
