// An instrumented malloc that makes traced calls with its lock held: an agent that allocated on its
// slow path would come back in. What the agent allocates at its start is not the program's call.
// exit: 0
// calls: malloc=120000 carve=120000
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static _Alignas(16) char arena[64 << 20];
static size_t used;

UNTRACED static void *take(size_t bytes)
{
	size_t rounded = (bytes + 15) / 16 * 16;
	size_t offset = __atomic_fetch_add(&used, rounded, __ATOMIC_RELAXED);

	CHECK(offset + rounded <= sizeof(arena));
	return arena + offset;
}

TRACED void *carve(size_t bytes)
{
	return take(bytes);
}

TRACED void *malloc(size_t bytes)
{
	void *block;

	CHECK(!pthread_mutex_lock(&lock));
	block = carve(bytes);
	CHECK(!pthread_mutex_unlock(&lock));
	return block;
}

TRACED void *calloc(size_t count, size_t bytes)
{
	CHECK(!pthread_mutex_lock(&lock) && !pthread_mutex_unlock(&lock));
	return take(count * bytes);
}

TRACED void *realloc(void *old, size_t bytes)
{
	void *block = take(bytes);

	return old ? memmove(block, old, bytes) : block;
}

TRACED void free(void *block)
{
	KEEP();
}

static void *allocate(void *argument)
{
	void *(*volatile const opaque)(size_t) = malloc;

	for (int i = 0; i < 40000; i++)
		CHECK(opaque(8));
	return argument;
}

int main(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		CHECK(!pthread_create(&threads[i], NULL, allocate, NULL));
	for (int i = 0; i < 3; i++)
		CHECK(!pthread_join(threads[i], NULL));
	/* stdio would allocate. */
	CHECK(write(STDOUT_FILENO, "ok\n", 3) == 3);
}
