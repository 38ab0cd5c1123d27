/* Built with -fno-plt, it keeps the address of read() in a register from its first line on. */
#include <sys/prctl.h>

#include "check.h"

TRACED void answer(void)
{
	dprintf(1, "%d\n", getpid());
	KEEP();
}

UNTRACED static void serve(void)
{
	char byte;

	do
		answer();
	while (read(0, &byte, 1) == 1);
}

UNTRACED int main(void)
{
	char byte;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	answer();
	CHECK(read(0, &byte, 1) == 1);
	serve();
	return 0;
}
