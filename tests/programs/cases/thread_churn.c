// 2,000 short-lived threads, eight at a time.
// exit: 0
// calls: churn_thread=2000 churn_work=10000
#include <pthread.h>

#include "check.h"

static _Atomic long n;

TRACED void churn_work(void)
{
	n++;
}

TRACED void *churn_thread(void *arg)
{
	for (int i = 0; i < 5; i++)
		churn_work();
	return arg;
}

int main(void)
{
	for (int round = 0; round < 250; round++) {
		pthread_t t[8];
		void *r;
		for (long i = 0; i < 8; i++)
			CHECK(!pthread_create(&t[i], NULL, churn_thread, (void *)i));
		for (long i = 0; i < 8; i++)
			CHECK(!pthread_join(t[i], &r) && r == (void *)i);
	}
	CHECK(n == 10000);
	puts("ok");
}
