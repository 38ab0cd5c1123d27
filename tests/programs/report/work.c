/*
 * Recursion, a function with three callers and widely spread durations, a named thread, and a
 * static function with a namesake in other.c.
 */
#include <pthread.h>

#include "check.h"

void other(void);

TRACED void spin(int rounds)
{
	while (rounds--)
		KEEP();
}

TRACED static void helper(void)
{
	for (int i = 1; i <= 500; i++)
		spin(i * i / 8);
	KEEP();
}

TRACED void descend(int levels) /* NOLINT(misc-no-recursion) */
{
	if (levels > 1)
		descend(levels - 1);
	spin(100000);
	KEEP();
}

UNTRACED static void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	spin(1000);
	spin(2000);
	return unused;
}

int main(void)
{
	pthread_t worker;

	helper();
	descend(3);
	other();
	CHECK(!pthread_create(&worker, NULL, work, NULL) && !pthread_join(worker, NULL));
	puts("ok");
}
