// Traced calls before main (constructors) and after it (atexit, destructors).
// exit: 0
// calls: life_in_ctor=20 life_in_main=10 life_in_atexit=20 life_in_dtor=10
#include <stdlib.h>

#include "check.h"

static volatile long ctor, body, ax, dtor;

TRACED void life_in_ctor(void)
{
	ctor++;
}

TRACED void life_in_main(void)
{
	body++;
}

TRACED void life_in_atexit(void)
{
	ax++;
}

TRACED void life_in_dtor(void)
{
	dtor++;
}

static void at_exit(void)
{
	for (int i = 0; i < 10; i++)
		life_in_atexit();
}

__attribute__((constructor(101))) static void early(void)
{
	for (int i = 0; i < 10; i++)
		life_in_ctor();
	atexit(at_exit);
}

__attribute__((constructor)) static void late(void)
{
	for (int i = 0; i < 10; i++)
		life_in_ctor();
}

__attribute__((destructor)) static void last(void)
{
	for (int i = 0; i < 10; i++)
		life_in_dtor();
	CHECK(ctor == 20 && body == 10 && ax == 20 && dtor == 10);
	puts("ok");
}

int main(void)
{
	atexit(at_exit);
	for (int i = 0; i < 10; i++)
		life_in_main();
}
