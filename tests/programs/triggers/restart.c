/* `stopper` returns while recording is off. The later calls are deeper, so they prove nothing. */
#include <luge.h>

#include "check.h"

TRACED void step(void)
{
	KEEP();
}

TRACED void stopper(void)
{
	CHECK(!luge_stop());
}

UNTRACED static void work(void)
{
	for (int i = 0; i < 10000; i++)
		step();
	KEEP();
}

UNTRACED int main(void)
{
	stopper();
	CHECK(!luge_start());
	work();
	KEEP();
}
