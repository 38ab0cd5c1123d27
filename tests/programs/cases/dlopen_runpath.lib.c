#include "check.h"

TRACED long runpath_twice(long x)
{
	return 2 * x;
}
