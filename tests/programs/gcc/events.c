/* Marks and events, in C and in C++. */
#include <luge.h>

#include "check.h"

TRACED long speaks(long x)
{
	volatile long local = x;

	luge_mark("marked");
	__xray_customevent("custom", 6);
	__xray_typedevent(70000, "typed", 5);
	return local + x;
}

int main(void)
{
	CHECK(speaks(21) == 42);
	puts("ok");
	return 0;
}
