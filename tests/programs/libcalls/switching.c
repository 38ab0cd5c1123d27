/* Makes library calls while recording is as it began, then on, and then off. */
#include <luge.h>

#include "check.h"

TRACED static void nap(int count)
{
	while (count--)
		CHECK(!usleep(0));
}

UNTRACED int main(void)
{
	nap(2);
	CHECK(!luge_start());
	nap(3);
	CHECK(!luge_stop());
	nap(4);
	puts("ok");
	return 0;
}
