/* Frames that exceptions skip. */
#include "scenario.h"

static volatile bool always = true;

LEAF(after)
LEAF(clean_up)
LEAF(handle)

struct Guard {
	__attribute__((always_inline)) ~Guard()
	{
		clean_up();
	}
};

TRACED void fail()
{
	if (always)
		throw 1;
}

TRACED void guarded()
{
	const Guard guard;

	fail();
}

TRACED void rethrow()
{
	try {
		guarded();
	} catch (...) {
		handle();
		throw;
	}
}

TRACED void rethrown()
{
	try {
		rethrow();
	} catch (int) {
		handle();
	}
	after();
	KEEP();
}

TRACED void dive(int depth)
{
	try {
		if (depth)
			dive(depth - 1);
		else
			fail();
	} catch (int) {
		if (depth < 2)
			throw;
	}
	after();
	KEEP();
}

TRACED void recursive()
{
	dive(3);
	KEEP();
}
