/* Makes as many calls as its argument says, prints "ready", and runs until its input ends. */
#include <stdlib.h>

#include "check.h"

TRACED void step(void)
{
	KEEP();
}

int main(int argc, char **argv)
{
	for (long i = strtol(argv[1], NULL, 10); i; i--)
		step();
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
}
