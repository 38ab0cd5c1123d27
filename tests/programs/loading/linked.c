/* Gives a linker a function to discard and two to fold. */
#include "check.h"

TRACED int unused(int value)
{
	KEEP();
	return value * 7;
}

TRACED int twin_a(int value)
{
	KEEP();
	return value * 3;
}

TRACED int single(int value)
{
	KEEP();
	return value + 1;
}

TRACED int twin_b(int value)
{
	KEEP();
	return value * 3;
}

int main(int argc, char **argv)
{
	(void)argv;
	CHECK(twin_b(single(twin_a(argc))) == 12);
	puts("ok");
	return 0;
}
