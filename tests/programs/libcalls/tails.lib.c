#include "check.h"

TRACED int relay(int number)
{
	return number + 1;
}

UNTRACED int plain(int number)
{
	return number + 2;
}
