#include "check.h"

static volatile long up, *down;

TRACED void dctor_setup(void)
{
	up++;
}

TRACED void dctor_teardown(void)
{
	++*down;
}

TRACED long dctor_ready(volatile long *p)
{
	down = p;
	return up;
}

__attribute__((constructor)) static void init(void)
{
	for (int i = 0; i < 10; i++)
		dctor_setup();
}

__attribute__((destructor)) static void fini(void)
{
	for (int i = 0; down && i < 10; i++)
		dctor_teardown();
}
