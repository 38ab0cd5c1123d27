/*
 * Starts a thread, or a process, for each request, and waits for it.
 * Usage: requests REQUESTS CALLS_PER_REQUEST; with -DFORKS, the requests are processes.
 */
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long calls;
static volatile uint64_t digest;

static __attribute__((noinline)) uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

static __attribute__((noinline)) void *handle_request(void *unused)
{
	for (long i = 0; i < calls; i++)
		digest = mix(digest, (uint64_t)i);
	return unused;
}

static void serve(void)
{
#ifdef FORKS
	pid_t child = fork();

	if (!child) {
		handle_request(NULL);
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0)
		err(1, "cannot fork");
#else
	pthread_t thread;

	if (pthread_create(&thread, NULL, handle_request, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot start a thread");
#endif
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: requests REQUESTS CALLS_PER_REQUEST");
	calls = strtol(argv[2], NULL, 10);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		serve();
	return 0;
}
