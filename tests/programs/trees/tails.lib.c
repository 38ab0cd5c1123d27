#include "check.h"

TRACED void in_library(void)
{
	KEEP();
}
