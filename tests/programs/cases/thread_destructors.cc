// Calls in thread_local destructors and in every round of key destructors, while other threads
// start and look for a free ring. Half of the threads make no traced call before then.
// exit: 0
// calls: in_thread_local=100 in_key=400000
#include <climits>
#include <cstdint>
#include <pthread.h>

#include "check.h"

static pthread_key_t key;

TRACED void in_thread_local()
{
	KEEP();
}

TRACED void in_key()
{
	KEEP();
}

struct Local {
	~Local()
	{
		in_thread_local();
	}
};

UNTRACED static void destroy(void *rounds_left)
{
	for (int i = 0; i < 500; i++)
		in_key();
	CHECK(!pthread_setspecific(key, (void *)((uintptr_t)rounds_left - 1)));
}

UNTRACED static void *run(void *has_local)
{
	if (has_local) {
		static thread_local const Local local;
	}
	CHECK(!pthread_setspecific(key, (void *)PTHREAD_DESTRUCTOR_ITERATIONS));
	return nullptr;
}

int main()
{
	pthread_t threads[8];

	CHECK(!pthread_key_create(&key, destroy));
	for (int round = 0; round < 25; round++) {
		for (uintptr_t i = 0; i < 8; i++)
			CHECK(!pthread_create(&threads[i], nullptr, run, (void *)(i % 2)));
		for (const pthread_t thread : threads)
			CHECK(!pthread_join(thread, nullptr));
	}
	puts("ok");
}
