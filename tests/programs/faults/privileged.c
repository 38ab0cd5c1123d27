/* Prints whether the kernel started it with more privilege than its caller has. */
#include <sys/auxv.h>

#include "check.h"

int main(void)
{
	puts(getauxval(AT_SECURE) ? "secure" : "plain");
	return 0;
}
