/* Calls into the library that it is shipped with. */
#include "check.h"

unsigned crc32(const char *text);

TRACED void run(void)
{
	printf("%08x\n", crc32("123456789"));
}
