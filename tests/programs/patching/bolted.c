/* For BOLT to rewrite. */
#include "check.h"

static volatile int sum;

TRACED void hot(int value)
{
	sum += value;
}

TRACED void cold(int value)
{
	sum -= value;
}

UNTRACED int main(void)
{
	for (int i = 0; i < 1000; i++)
		hot(i);
	cold(999 * 1000 / 2);
	CHECK(!sum);
	puts("ok");
	return 0;
}
