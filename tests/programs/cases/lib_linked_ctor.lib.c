#include "check.h"

static volatile long up, down;

TRACED void lctor_setup(void)
{
	up++;
}

TRACED void lctor_teardown(void)
{
	down++;
}

TRACED long lctor_ready(void)
{
	return up;
}

__attribute__((constructor)) static void init(void)
{
	for (int i = 0; i < 10; i++)
		lctor_setup();
}

__attribute__((destructor)) static void fini(void)
{
	for (int i = 0; i < 10; i++)
		lctor_teardown();
	CHECK(up == 10 && down == 10);
	puts("ok");
}
