/* What could mislead the measuring of waits. The first argument names the scene. */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"

UNTRACED static void burn(long ms)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

TRACED void leaf(void)
{
	KEEP();
}

TRACED void nap(long ms)
{
	CHECK(!usleep(ms * 1000));
}

/* The child has a processor clock of its own, which starts at 0. */
TRACED void vforked(void)
{
	pid_t child;

	burn(100);
	child = vfork(); /* NOLINT: it is what is tested */
	if (!child) {
		leaf(); /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	CHECK(waitpid(child, NULL, 0) == child);
	nap(100);
	KEEP();
}

/* Puts a file of its own at every number that is in use, and sees whether anything reads it. */
UNTRACED static void replaced(void)
{
	int file, watcher;
	char event[256];

	nap(5);
	file = open("own", O_RDWR | O_CREAT, 0600);
	watcher = inotify_init1(IN_NONBLOCK);
	CHECK(file >= 0 && watcher >= 0);
	CHECK(write(file, "text", 4) == 4 && inotify_add_watch(watcher, "own", IN_ACCESS) >= 0);
	for (int fd = watcher + 1; fd < 1024; fd++)
		CHECK(fcntl(fd, F_GETFD) < 0 || dup2(file, fd) == fd);
	nap(5);
	nap(5);
	CHECK(read(watcher, event, sizeof(event)) < 0);
}

TRACED void load(const char *path)
{
	burn(50);
	CHECK(dlopen(path, RTLD_NOW));
	burn(50);
	KEEP();
}

int main(int count, char **words)
{
	if (!strcmp(words[1], "vforked"))
		vforked();
	else if (!strcmp(words[1], "replaced"))
		replaced();
	else
		load(words[count - 1]);
	puts("ok");
	return 0;
}
