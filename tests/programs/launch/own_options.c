/* Has default options for ASan, and then overflows a block. */
#include <stdlib.h>

#include "check.h"

const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "exitcode=42";
}

int main(int argc, char **argv)
{
	volatile char *block = malloc(1);

	block[argc] = 0;
	free((void *)block);
}
