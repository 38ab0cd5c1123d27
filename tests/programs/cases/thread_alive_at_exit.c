// exit() while two threads sleep and two keep making traced calls. Only the calls
// finished before exit() are declared; alive_spin has no fixed count.
// exit: 0
// calls: alive_thread=4 alive_work=4000
#include <pthread.h>
#include <stdlib.h>

#include "check.h"

static pthread_barrier_t ready;
static _Atomic long n, spins;

TRACED void alive_work(void)
{
	n++;
}

TRACED void alive_spin(void)
{
	spins++;
}

TRACED void *alive_thread(void *busy)
{
	for (int i = 0; i < 1000; i++)
		alive_work();
	pthread_barrier_wait(&ready);
	while (!busy)
		pause();
	for (;;) {
		for (int i = 0; i < 100; i++)
			alive_spin();
		usleep(10);
	}
}

int main(void)
{
	pthread_t t;
	pthread_barrier_init(&ready, NULL, 5);
	for (long i = 0; i < 4; i++)
		CHECK(!pthread_create(&t, NULL, alive_thread, (void *)(i & 1)));
	pthread_barrier_wait(&ready);
	while (spins < 1000)
		usleep(100);
	CHECK(n == 4000);
	puts("ok");
	exit(0);
}
