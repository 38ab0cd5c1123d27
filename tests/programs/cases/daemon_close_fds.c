// Closes every descriptor above 2, changes directory and opens files of its own, which
// reuse the numbers. Nobody else may write to, resize or close those.
// exit: 0
// calls: daemon_before=1000 daemon_after=200000
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "check.h"

static volatile long n;

TRACED void daemon_before(void)
{
	n++;
}

TRACED void daemon_after(void)
{
	n++;
}

int main(void)
{
	int own[32];
	for (int i = 0; i < 1000; i++)
		daemon_before();
	closefrom(3);
	CHECK(!chdir("/"));
	for (int i = 0; i < 32; i++) {
		own[i] = memfd_create("own", 0);
		CHECK(own[i] >= 0 && write(own[i], "mine", 4) == 4);
	}
	for (int i = 0; i < 200000; i++)
		daemon_after();
	for (int i = 0; i < 32; i++) {
		struct stat s;
		char b[4];
		CHECK(!fstat(own[i], &s) && s.st_size == 4);
		CHECK(pread(own[i], b, 4, 0) == 4 && !memcmp(b, "mine", 4));
	}
	CHECK(n == 201000);
	puts("ok");
}
