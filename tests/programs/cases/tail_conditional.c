// At -Os `if (c) f();` becomes a conditional jump to f. Older clangs put the tail
// sled between the compare and that jump, so the flags are live across it.
// flags: -Os
// exit: 0
// calls: ctail_gate=40000 ctail_taken=10000 ctail_pick=40000 ctail_low=100 ctail_high=39900

#include "check.h"

static volatile long taken, low, high;

TRACED void ctail_taken(long x)
{
	taken++;
}

TRACED void ctail_low(long x)
{
	low++;
}

TRACED void ctail_high(long x)
{
	high++;
}

TRACED void ctail_gate(long x)
{
	if ((x & 3) == 0)
		ctail_taken(x);
}

TRACED void ctail_pick(long x)
{
	if (x < 100)
		ctail_low(x);
	else
		ctail_high(x);
}

int main(void)
{
	for (long i = 0; i < 40000; i++) {
		ctail_gate(i);
		ctail_pick(i);
	}
	CHECK(taken == 10000 && low == 100 && high == 39900);
	puts("ok");
}
