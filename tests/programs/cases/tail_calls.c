// Mutual tail recursion, and indirect tail calls whose target sits in rax or r11.
// exit: 0
// calls: tail_ping=50001 tail_pong=50000 tail_via_rax=20000
// calls: tail_via_r11=20000 tail_sum6=20000 tail_vsum=20000
#include <stdarg.h>

#include "check.h"

#if __has_attribute(musttail)
#define MUST_TAIL __attribute__((musttail))
#else
#define MUST_TAIL
#endif

static volatile long ping, pong, n6, nv;
long tail_pong(long n, long acc);

TRACED long tail_ping(long n, long acc)
{
	ping++;
	if (!n)
		return acc;
	MUST_TAIL return tail_pong(n, acc + 1);
}

TRACED long tail_pong(long n, long acc)
{
	pong++;
	MUST_TAIL return tail_ping(n - 1, acc + 2);
}

TRACED long tail_sum6(long a, long b, long c, long d, long e, long f)
{
	n6++;
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
}

TRACED long tail_vsum(long a, ...)
{
	va_list ap;
	nv++;
	va_start(ap, a);
	for (int i = 0; i < 5; i++)
		a += va_arg(ap, long);
	a += (long)va_arg(ap, double);
	va_end(ap);
	return a;
}

long (*volatile sum6)(long, long, long, long, long, long) = tail_sum6;
long (*volatile vsum)(long, ...) = tail_vsum;

TRACED long tail_via_rax(long a, long b, long c, long d, long e, long f)
{
	return sum6(a, b, c, d, e, f);
}

// Six integer arguments and al are taken, so only r11 is left for the target.
TRACED long tail_via_r11(long a, long b, long c, long d, long e, long f)
{
	return vsum(a, b, c, d, e, f, 7.0);
}

int main(void)
{
	CHECK(tail_ping(50000, 0) == 150000);
	for (long i = 0; i < 20000; i++) {
		CHECK(tail_via_rax(i, 1, 2, 3, 4, 5) == i + 70);
		CHECK(tail_via_r11(i, 1, 2, 3, 4, 5) == i + 22);
	}
	CHECK(ping == 50001 && pong == 50000 && n6 == 20000 && nv == 20000);
	puts("ok");
}
