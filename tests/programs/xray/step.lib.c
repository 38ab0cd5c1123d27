/* Built once for each name that is given as STEP. */
#include "check.h"

#ifndef STEP
#define STEP library_step
#endif

TRACED void STEP(void)
{
	KEEP();
}
