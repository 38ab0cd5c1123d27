/* Loads the library that it is given, and prints how many nanoseconds that took. */
#include <dlfcn.h>
#include <time.h>

#include "check.h"

UNTRACED static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

TRACED void load(const char *path)
{
	CHECK(dlopen(path, RTLD_NOW));
}

int main(int count, char **words)
{
	long long start = now();

	load(words[1]);
	printf("%lld\n", now() - start);
	return 0;
}
