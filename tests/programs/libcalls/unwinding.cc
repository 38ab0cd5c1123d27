// Unwinding through library calls, and the calls that libstdc++ makes for the program.
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>

#include "libcalls/libcalls.h"

static std::atomic<int> destroyed, sleeper;

struct Guard {
	UNTRACED ~Guard()
	{
		destroyed++;
	}
};

TRACED void *await_byte(void *ends)
{
	const Guard guard;
	char byte;

	sleeper = gettid();
	CHECK(read(*static_cast<int *>(ends), &byte, 1) == 0);
	return nullptr;
}

TRACED void cancelled()
{
	pthread_t thread;
	void *result;
	int ends[2];

	CHECK(!pipe(ends) && !pthread_create(&thread, nullptr, await_byte, ends));
	while (!sleeper)
		sched_yield();
	await_sleep(sleeper);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result));
	CHECK(result == PTHREAD_CANCELED && destroyed == 1);
}

TRACED int refuse(const void *, const void *)
{
	throw 7;
}

TRACED void sort()
{
	const Guard guard;
	int numbers[] = {2, 1};

	qsort(numbers, 2, sizeof(*numbers), refuse);
}

TRACED void thrown()
{
	try {
		sort();
	} catch (int number) {
		CHECK(number == 7 && destroyed == 1 && !usleep(0));
	}
}

static std::mutex mutex;
static std::condition_variable condition;
static bool is_done;

UNTRACED static void *finish(void *)
{
	await_sleep(getpid());
	const std::lock_guard<std::mutex> lock(mutex);
	is_done = true;
	condition.notify_one();
	return nullptr;
}

TRACED void standard()
{
	std::ofstream("scratch") << "text";
	std::unique_lock<std::mutex> lock(mutex);
	std::thread thread(finish, nullptr);

	while (!is_done)
		condition.wait(lock);
	lock.unlock();
	thread.join();
}

SCENES(SCENE(cancelled), SCENE(thrown), SCENE(standard))
