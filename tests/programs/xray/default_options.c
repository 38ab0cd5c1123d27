#include <stdlib.h>

#include "check.h"

UNTRACED const char *__xray_default_options(void)
{
	return getenv("DEFAULTS");
}

TRACED int main(void)
{
	return 0;
}
