/* Cancels threads that do little but take backtraces. Prints the path of the libunwind in use. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "check.h"

static atomic_int calls;

TRACED void target(void)
{
	calls++;
}

UNTRACED static void *spin(void *unused)
{
	/* NOLINTNEXTLINE(cert-pos47-c): that is what is tested */
	CHECK(!pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL));
	for (;;)
		target();
	return unused;
}

UNTRACED static void print_library(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	CHECK(maps);
	do
		CHECK(fgets(line, sizeof(line), maps));
	while (!strstr(line, "/libunwind-"));
	fputs(strchr(line, '/'), stdout);
	fclose(maps);
}

UNTRACED int main(void)
{
	for (int i = 0; i < 50; i++) {
		pthread_t thread;

		calls = 0;
		CHECK(!pthread_create(&thread, NULL, spin, NULL));
		while (calls < 10)
			usleep(100);
		CHECK(!pthread_cancel(thread) && !pthread_join(thread, NULL));
		target();
	}
	print_library();
	puts("ok");
	return 0;
}
