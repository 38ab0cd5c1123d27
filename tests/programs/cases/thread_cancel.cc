// Cancellation runs C++ destructors. A deferred one waits for the program's own cancellation point,
// through several drains; an asynchronous one unwinds from anywhere in the agent.
// arch: x86_64 aarch64 (ARM's exception tables describe only calls, so it fails untraced too)
// flags: -fomit-frame-pointer
// exit: 0
// calls: while_pending=200000 cleaned_up=102
#include <atomic>
#include <pthread.h>

#include "check.h"

#ifndef THREADS
#define THREADS 102
#endif

static std::atomic<int> cleanups;
static std::atomic<bool> spinning;

TRACED void cleaned_up()
{
	cleanups++;
}

struct Guard {
	~Guard()
	{
		cleaned_up();
	}
};

TRACED void while_pending()
{
	KEEP();
}

TRACED void until_cancelled()
{
	KEEP();
}

static void *deferred(void *argument)
{
	const Guard guard;

	CHECK(!pthread_cancel(pthread_self()));
	for (int i = 0; i < 100000; i++)
		while_pending();
	pthread_testcancel();
	return argument;
}

static void spin()
{
	// NOLINTNEXTLINE(cert-pos47-c): it is the case under test
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
	for (;;) {
		until_cancelled();
		spinning.store(true, std::memory_order_relaxed);
	}
}

static void *asynchronous(void *argument)
{
	// Through a pointer, so that the compiler expects the call to unwind.
	void (*volatile const opaque)() = spin;
	const Guard guard;

	opaque();
	return argument;
}

int main()
{
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;
		void *result;

		spinning = false;
		CHECK(!pthread_create(&thread, nullptr, i < 2 ? deferred : asynchronous, nullptr));
		while (i >= 2 && !spinning)
			usleep(100);
		CHECK(i < 2 || !pthread_cancel(thread));
		CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
		CHECK(cleanups == i + 1);
	}
	puts("ok");
}
