/* A thread with much static TLS, and a frame that splits a stack whose bounds are unknown. */
#include <pthread.h>

#include "check.h"

#ifndef TLS_BYTES
#define TLS_BYTES 8
#endif

_Thread_local char storage[TLS_BYTES];

TRACED void leaf(void)
{
	storage[TLS_BYTES - 1]++;
}

TRACED void roomy(void)
{
	char frame[100000];

	leaf();
	__asm__ volatile("" : : "r"(frame) : "memory");
}

TRACED void *worker(void *unused)
{
	roomy();
	KEEP();
	return unused;
}

UNTRACED int main(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, worker, NULL) && !pthread_join(thread, NULL));
	return 0;
}
