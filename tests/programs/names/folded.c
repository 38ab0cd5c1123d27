/* Two functions of the same code, and one that is inlined at most of its calls. */
#include "check.h"

volatile int sink;

TRACED void rare(void)
{
	sink++;
}

TRACED void often(void)
{
	sink++;
}

void step(int i)
{
	sink += 2 * i;
}

void (*volatile through_pointer)(int) = step;

int main(void)
{
	rare();
	for (int i = 0; i < 10; i++) {
		often();
		step(i);
	}
	through_pointer(1);
	return 0;
}
