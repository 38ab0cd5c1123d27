/* A fixed tree of calls. With an argument, it exits with that status. */
#include <stdlib.h>

#include "check.h"

static volatile long leaves;

TRACED void leaf(void)
{
	leaves++;
}

TRACED static void branch(void)
{
	leaf();
	leaf();
	KEEP();
}

__attribute__((xray_always_instrument, xray_log_args(1))) TRACED void logged(long count)
{
	while (count--)
		branch();
	KEEP();
}

int main(int argc, char **argv)
{
	logged(3);
	leaf();
	CHECK(leaves == 7);
	puts("ok");
	return argc > 1 ? atoi(argv[1]) : 0;
}
