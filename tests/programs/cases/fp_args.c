// Eight double arguments (xmm0-7), and variadic doubles (al holds their number).
// exit: 0
// calls: fp_eight=100000 fp_varargs=100000
#include <pthread.h>
#include <stdarg.h>

#include "check.h"

static volatile long n8, nv;

TRACED double fp_eight(double a, double b, double c, double d, double e, double f, double g,
		       double h)
{
	n8++;
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

TRACED double fp_varargs(int n, ...)
{
	va_list ap;
	double s = 0;
	nv++;
	va_start(ap, n);
	for (int i = 1; i <= n; i++)
		s += i * va_arg(ap, double);
	va_end(ap);
	return s;
}

// Runs on the main thread, then on a new one whose first traced call is one of these.
UNTRACED static void *drive(void *arg)
{
	for (long i = 0; i < 50000; i++) {
		double x = i;
		CHECK(fp_eight(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) == 36 * x + 168);
		CHECK(fp_varargs(8, x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) ==
		      36 * x + 168);
	}
	return NULL;
}

int main(void)
{
	pthread_t t;
	drive(NULL);
	CHECK(!pthread_create(&t, NULL, drive, NULL) && !pthread_join(t, NULL));
	CHECK(n8 == 100000 && nv == 100000);
	puts("ok");
}
