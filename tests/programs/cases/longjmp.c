// longjmp out of five traced frames, 1,000 times: 5,000 entries never get an exit.
// exit: 0
// calls: jmp_try=1000 jmp_dive=5000 jmp_after=1000
#include <setjmp.h>

#include "check.h"

static jmp_buf env;
static volatile long dives, after, returned;

TRACED void jmp_dive(int n)
{
	dives++;
	if (n == 1)
		longjmp(env, 7);
	if (n > 1)
		jmp_dive(n - 1);
	returned++;
}

TRACED int jmp_try(void)
{
	if (setjmp(env))
		return 1;
	jmp_dive(5);
	return 0;
}

TRACED void jmp_after(void)
{
	after++;
}

int main(void)
{
	for (int i = 0; i < 1000; i++) {
		CHECK(jmp_try() == 1);
		jmp_after();
	}
	CHECK(dives == 5000 && after == 1000 && returned == 0);
	puts("ok");
}
