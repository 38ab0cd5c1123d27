/*
 * Has TLS_BYTES of static TLS, and an exit handler that needs a megabyte of stack. It prints its
 * address space in pages and its threads, and leaves by pthread_exit.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "check.h"

#ifndef TLS_BYTES
#define TLS_BYTES 1
#endif

static __thread volatile char tls[TLS_BYTES];

TRACED void at_end(void)
{
	volatile char room[1 << 20];

	for (size_t i = sizeof(room); i; i -= 1024)
		room[i - 1] = tls[0];
	puts("ok");
}

/* Ends once it and any helper are all that is left. */
static void *outlive(void *main_thread)
{
	CHECK(!pthread_join((pthread_t)main_thread, NULL));
	return NULL;
}

int main(void)
{
	FILE *sizes = fopen("/proc/self/statm", "r");
	struct stat tasks;
	pthread_t thread;
	char line[128];

	CHECK(sizes && fgets(line, sizeof(line), sizes) && !stat("/proc/self/task", &tasks));
	printf("%ld %ld\n", strtol(line, NULL, 10), (long)tasks.st_nlink - 2);
	CHECK(!atexit(at_end) && !pthread_create(&thread, NULL, outlive, (void *)pthread_self()));
	pthread_exit(NULL);
}
