/*
 * Usage: many SCENARIO declared|by_hand COUNT. Runs so many coroutines, each at a lower address
 * than the last, and prints the most memory that the process has had, in KiB.
 */
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "coroutine.h"
#include "peak_memory.h"

enum {
	STACK_BYTES = 32768,
	/* Too near each other to be told apart by distance. */
	SMALL_STACK_BYTES = 8192,
	LIVE_MAX = 3000,
	ROUNDS = 20,
	LEAVES_PER_ROUND = 5000,
	RESUMED_PER_ROUND = 3,
};

TRACED void leaf(void)
{
	KEEP();
}

TRACED void park(struct coroutine *self)
{
	suspend(self);
	KEEP();
}

TRACED void task(struct coroutine *self)
{
	(void)self;
	KEEP();
}

TRACED void connection(struct coroutine *self)
{
	for (;;)
		park(self);
}

/* No traced call is open on its stack at first, nor between the two. */
UNTRACED static void twice(struct coroutine *self)
{
	park(self);
	suspend(self);
	park(self);
	KEEP();
}

/* The address is a hint, and may be NULL. */
UNTRACED static void *map(void *address, size_t bytes)
{
	void *pages = mmap(address, bytes, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	CHECK(pages != MAP_FAILED);
	return pages;
}

UNTRACED static void finish_each(size_t count, void (*body)(struct coroutine *))
{
	/* At a random address, the arena could share its low 40 bits with the main stack. */
	char *arena = map((void *)(uintptr_t)(UINT64_C(1) << 32), count * STACK_BYTES);
	static struct coroutine coroutine;

	while (count--) {
		create(&coroutine, body, arena + count * STACK_BYTES, STACK_BYTES);
		resume(&coroutine);
		CHECK(!madvise(arena + count * STACK_BYTES, STACK_BYTES, MADV_DONTNEED));
	}
}

UNTRACED static struct coroutine *create_all(size_t count, void (*body)(struct coroutine *),
					     size_t bytes)
{
	/* Not mapped: an emulator puts a mapping where the main stack could grow to. */
	static _Alignas(16) char arena[LIVE_MAX * STACK_BYTES];
	struct coroutine *all = map(NULL, count * sizeof(*all));

	CHECK(count <= LIVE_MAX);
	for (size_t i = 0; i < count; i++)
		create(&all[i], body, arena + (count - 1 - i) * bytes, bytes);
	return all;
}

UNTRACED static void resume_all(struct coroutine *all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		resume(&all[i]);
}

UNTRACED static void work_beside_parked(size_t count)
{
	struct coroutine *all = create_all(count, connection, STACK_BYTES);

	resume_all(all, count);
	for (size_t round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < LEAVES_PER_ROUND; i++)
			leaf();
		resume_all(all + round * RESUMED_PER_ROUND, RESUMED_PER_ROUND);
	}
	/* Their exits are still in the ring, and their entries far back in the journal. */
	resume_all(all + count - RESUMED_PER_ROUND, RESUMED_PER_ROUND);
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	size_t count;

	CHECK(argc == 4);
	by_hand = !strcmp(argv[2], "by_hand");
	count = strtoul(argv[3], NULL, 10);
	if (!strcmp(argv[1], "finished")) {
		finish_each(count, task);
	} else if (!strcmp(argv[1], "abandoned")) {
		finish_each(count, connection);
	} else if (!strcmp(argv[1], "parked")) {
		work_beside_parked(count);
	} else {
		struct coroutine *all = create_all(count, twice, SMALL_STACK_BYTES);

		for (int i = 0; i < 4; i++)
			resume_all(all, count);
	}
	print_peak_memory();
	return 0;
}
