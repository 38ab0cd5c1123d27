/* A plugin with one library call. */
#include "check.h"

TRACED void nap(void)
{
	usleep(1);
	KEEP();
}
