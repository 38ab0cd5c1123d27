// Threads with the smallest stack use all but 2 KiB of it, and make their first traced call there.
// flags: -Wl,-z,now
// exit: 0
// calls: cramped=400000
#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "check.h"

enum {
	SPARE_BYTES = 2048
};

/* The SVE registers are saved on the thread's own stack, as they are for a signal. */
UNTRACED static size_t vector_bytes(void)
{
	int length = prctl(PR_SVE_GET_VL);

	return length < 0 ? 0 : 35 * (size_t)(length & PR_SVE_VL_LEN_MASK);
}

TRACED void cramped(void)
{
	KEEP();
}

UNTRACED static void *run(void *argument)
{
	pthread_attr_t attributes;
	size_t bytes;
	void *low;

	CHECK(!pthread_getattr_np(pthread_self(), &attributes));
	CHECK(!pthread_attr_getstack(&attributes, &low, &bytes));
	low = alloca((char *)__builtin_frame_address(0) - (char *)low - SPARE_BYTES -
		     vector_bytes());
	__asm__ volatile("" : : "r"(low) : "memory");
	for (int i = 0; i < 100000; i++)
		cramped();
	return argument;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t threads[4];

	CHECK(!pthread_attr_init(&attributes));
	CHECK(!pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
	for (int i = 0; i < 4; i++)
		CHECK(!pthread_create(&threads[i], &attributes, run, NULL));
	for (int i = 0; i < 4; i++)
		CHECK(!pthread_join(threads[i], NULL));
	puts("ok");
}
