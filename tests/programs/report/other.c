/* Part of work.c. */
#include "check.h"

TRACED static void helper(void)
{
	KEEP();
}

TRACED void other(void)
{
	helper();
	helper();
	KEEP();
}
