// A local lives in the red zone across a conditional tail call that is not taken.
// flags: -Os
// exit: 0
// calls: zone_gate=10 zone_taken=4

#include "check.h"

TRACED long zone_taken(long x)
{
	return x * 3;
}

TRACED long zone_gate(long x, long kept)
{
	volatile long local = kept;

	if (x > 5)
		return zone_taken(x);
	return local + 1;
}

int main(void)
{
	for (volatile long x = 0; x < 10; x++)
		CHECK(zone_gate(x, 41) == (x > 5 ? x * 3 : 42));
	puts("ok");
}
