// Custom and typed event sleds (other kinds, other sizes) in the middle of leaf
// functions, with locals and a double live across them.
// arch: x86_64 aarch64 (clang has no event sleds there)
// exit: 0
// calls: event_custom=1000 event_typed=1000
#include <luge.h> /* for gcc, which lacks the builtins */

#include "check.h"

static volatile long n;
static const char text[] = "payload";

TRACED double event_custom(double d, long x)
{
	volatile long local[2] = {x, x + 1};
	n++;
	__xray_customevent(text, sizeof text);
	return d + local[0] + local[1];
}

TRACED double event_typed(double d, long x)
{
	volatile long local[2] = {x, x + 2};
	n++;
	__xray_typedevent(5, text, sizeof text);
	return d + local[0] + local[1];
}

int main(void)
{
	for (long i = 0; i < 1000; i++) {
		CHECK(event_custom(0.5, i) == 2 * i + 1.5);
		CHECK(event_typed(0.5, i) == 2 * i + 2.5);
	}
	CHECK(n == 2000);
	puts("ok");
}
