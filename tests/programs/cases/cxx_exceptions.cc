// Exceptions unwind three traced frames, run a traced destructor and are rethrown once.
// exit: 0
// calls: exc_outer=1000 exc_middle=1000 exc_thrower=1000 exc_cleanup=1000 exc_after=1000
#include <stdexcept>
#include <string.h>

#include "check.h"

static volatile long cleaned, after, passed;

TRACED void exc_cleanup()
{
	cleaned = cleaned + 1;
}

TRACED void exc_after()
{
	after = after + 1;
}

struct Guard {
	~Guard()
	{
		exc_cleanup();
	}
};

TRACED void exc_thrower(int i)
{
	if (i & 1)
		throw std::runtime_error("odd");
}

TRACED void exc_middle(int i)
{
	const Guard g;
	exc_thrower(i);
}

TRACED void exc_outer(int i)
{
	try {
		exc_middle(i);
	} catch (...) {
		throw;
	}
	passed = passed + 1;
}

int main()
{
	int caught = 0;
	for (int i = 0; i < 1000; i++) {
		try {
			exc_outer(i);
		} catch (const std::runtime_error &e) {
			caught += !strcmp(e.what(), "odd");
		}
		exc_after();
	}
	CHECK(caught == 500 && passed == 500 && cleaned == 1000 && after == 1000);
	puts("ok");
}
