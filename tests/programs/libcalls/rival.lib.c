/* A plugin with a tail call through its PLT, to a function that its copies have too. */
#include "check.h"

TRACED int finish(int number)
{
	return number + 2;
}

TRACED int start(int number)
{
	return finish(number + 1);
}
