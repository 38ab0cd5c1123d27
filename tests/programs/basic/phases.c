/* Quick calls on both sides of a long one, with sleeps that a time window can fall in. */
#include "check.h"

TRACED void quick(void)
{
	KEEP();
}

TRACED void nap(void)
{
	usleep(50000);
	KEEP();
}

TRACED void slow(void)
{
	nap();
	for (int i = 0; i < 100; i++)
		quick();
	nap();
	KEEP();
}

int main(void)
{
	quick();
	slow();
	quick();
	quick();
	KEEP();
}
