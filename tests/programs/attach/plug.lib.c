#include "check.h"

TRACED int plug(void)
{
	KEEP();
	return 7;
}
