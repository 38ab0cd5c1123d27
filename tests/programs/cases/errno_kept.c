// errno crosses every entry and exit unchanged.
// exit: 0
// calls: errno_swap=200000
#include <errno.h>
#include <pthread.h>

#include "check.h"

static volatile long n;

TRACED int errno_swap(int next)
{
	n++;
	int was = errno;
	errno = next;
	return was;
}

// Runs on the main thread, then on a new one whose first traced call is one of these.
UNTRACED static void *drive(void *arg)
{
	for (int i = 0; i < 100000; i++) {
		*(volatile int *)&errno = 1000 + i;
		CHECK(errno_swap(2000 + i) == 1000 + i);
		CHECK(*(volatile int *)&errno == 2000 + i);
	}
	return NULL;
}

int main(void)
{
	pthread_t t;
	drive(NULL);
	CHECK(!pthread_create(&t, NULL, drive, NULL) && !pthread_join(t, NULL));
	CHECK(n == 200000);
	puts("ok");
}
