/* Built with -DNAME=..., so that copies differ in nothing but their functions' names. */
#include "check.h"

#define JOIN(name, suffix) name##suffix
#define NAMED(name, suffix) JOIN(name, suffix)

TRACED static int NAMED(NAME, _step)(int value)
{
	KEEP();
	return value + 1;
}

__attribute__((constructor)) TRACED static void NAMED(NAME, _load)(void)
{
	KEEP();
}

__attribute__((destructor)) TRACED static void NAMED(NAME, _unload)(void)
{
	KEEP();
}

UNTRACED int run(int steps)
{
	int value = 0;

	while (steps--)
		value = NAMED(NAME, _step)(value);
	return value;
}
