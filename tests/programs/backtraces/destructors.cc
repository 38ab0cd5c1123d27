// pthread_exit() and cancellation run destructors while libunwind is in the process.
#include <atomic>
#include <pthread.h>

#include "check.h"

static std::atomic<int> destroyed;
static std::atomic<bool> running;

TRACED void target()
{
	running = true;
}

struct Guard {
	~Guard()
	{
		destroyed++;
	}
};

namespace ways
{
__attribute__((noinline)) void *exits(void *)
{
	const Guard guard;

	target();
	pthread_exit(nullptr);
}

__attribute__((noinline)) void *waits(void *)
{
	const Guard guard;

	target();
	for (;;)
		pause();
}

UNTRACED void spin()
{
	// NOLINTNEXTLINE(cert-pos47-c): it is what is being tested
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
	for (;;)
		target();
}

__attribute__((noinline)) void *spins(void *)
{
	void (*volatile function)() = spin;
	const Guard guard;

	function();
	return nullptr;
}
} // namespace ways

static void run(void *(*way)(void *), bool cancels)
{
	pthread_t thread;

	running = false;
	CHECK(!pthread_create(&thread, nullptr, way, nullptr));
	while (!running)
		usleep(100);
	CHECK(!cancels || !pthread_cancel(thread));
	CHECK(!pthread_join(thread, nullptr));
}

int main()
{
	run(ways::exits, false);
	run(ways::waits, true);
	for (int i = 0; i < 30; i++)
		run(ways::spins, true);
	printf("%d\n", destroyed.load());
}
