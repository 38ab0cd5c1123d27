/* What puppet.c loads. */
#include "check.h"

TRACED void plug(void)
{
	KEEP();
}
