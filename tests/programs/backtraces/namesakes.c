/* Exports functions that libunwind imports, as a program with an unwinder of its own would. */
#include <pthread.h>

#include "check.h"

#define FORBIDDEN(name)            \
	UNTRACED void name(void)   \
	{                          \
		CHECK(!*__func__); \
	}

FORBIDDEN(_Ux86_64_flush_cache)
FORBIDDEN(_Uaarch64_flush_cache)
FORBIDDEN(_Uarm_flush_cache)

UNTRACED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	(void)mutex;
	CHECK(!*__func__);
	return 0;
}

TRACED void target(void)
{
	KEEP();
}

UNTRACED int main(void)
{
	target();
	KEEP();
	return 0;
}
