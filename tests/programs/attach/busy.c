/*
 * Every thread allocates without rest, and checks its blocks, errno and its signal mask. Short
 * threads come and go. With an argument there is only the main one. SIGTERM ends it.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "check.h"

enum {
	BLOCKS = 64,
	ROUNDS = 20000,
};

struct block {
	size_t *words;
	size_t count;
};

static atomic_bool is_over;

/* Most blocks are too large for a thread's cache, so the allocator takes its locks. */
TRACED void replace(struct block *block, size_t count)
{
	CHECK(!block->words || block->words[block->count - 1] == block->count);
	free(block->words);
	*block = (struct block){malloc(count * sizeof(size_t)), count};
	block->words[count - 1] = count;
}

TRACED void *churn(void *argument)
{
	struct block blocks[BLOCKS] = {0};
	unsigned random = (unsigned)(size_t)blocks;
	sigset_t before = {0}, after = {0};

	pthread_sigmask(SIG_BLOCK, NULL, &before);
	errno = EDOM;
	for (int round = 0; round < ROUNDS; round++) {
		random = random * 1103515245 + 12345;
		replace(&blocks[round % BLOCKS], 1 + (random >> 16) % 1000);
	}
	CHECK(errno == EDOM);
	pthread_sigmask(SIG_BLOCK, NULL, &after);
	CHECK(!memcmp(&before, &after, sizeof(before)));
	for (int i = 0; i < BLOCKS; i++)
		free(blocks[i].words);
	return argument;
}

UNTRACED static void *keep_churning(void *has_children)
{
	while (!is_over) {
		pthread_t child;

		CHECK(!has_children || !pthread_create(&child, NULL, churn, NULL));
		churn(NULL);
		CHECK(!has_children || !pthread_join(child, NULL));
	}
	return NULL;
}

UNTRACED static void end(int signal)
{
	is_over = signal;
}

UNTRACED int main(int argc, char **argv)
{
	pthread_t other;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGTERM, end);
	CHECK(argc > 1 || !pthread_create(&other, NULL, keep_churning, argv));
	dprintf(1, "%d\n", getpid());
	keep_churning(NULL);
	CHECK(argc > 1 || !pthread_join(other, NULL));
	dprintf(1, "ok\n");
	return 0;
}
