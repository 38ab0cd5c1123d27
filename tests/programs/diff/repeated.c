/*
 * A program whose runs can differ. Usage: repeated STEP...
 * Each run takes the next STEP, which it finds by counting the runs in the file "runs":
 *   N        calls work() N times, in itself and in a child
 *   exit     calls it once, and exits with 3
 *   kill     calls it once, and is killed
 *   wait     calls it once, says "ready", and exits with 0 at SIGINT or SIGTERM
 *   stop     calls it once, with recording stopped
 *   nap=NS   sleeps in nap(), inside wrapper()
 *   spin=NS  computes for that long in each of three functions
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"
#include "luge.h"

TRACED void work(void)
{
	KEEP();
}

TRACED void steady(void)
{
	KEEP();
}

TRACED void nap(long ns)
{
	nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
	KEEP();
}

TRACED void wrapper(long ns)
{
	nap(ns);
	KEEP();
}

UNTRACED static long long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#define SPINNER(name)                                                      \
	TRACED void name(long ns)                                          \
	{                                                                  \
		for (long long end_ns = cpu_ns() + ns; cpu_ns() < end_ns;) \
			KEEP();                                            \
	}

SPINNER(first)
SPINNER(second)
SPINNER(third)

UNTRACED static void spin(long ns)
{
	first(ns);
	second(ns);
	third(ns);
	KEEP();
}

UNTRACED static long count_run(void)
{
	int fd = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
	long earlier;

	CHECK(fd >= 0);
	earlier = (long)lseek(fd, 0, SEEK_END);
	CHECK(write(fd, "x", 1) == 1 && !close(fd));
	return earlier;
}

UNTRACED static void await_signal(void)
{
	sigset_t set;
	int signal;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	dprintf(1, "ready\n");
	sigwait(&set, &signal);
}

UNTRACED static void work_with_child(long calls)
{
	pid_t child = fork();

	while (calls--)
		work();
	if (!child)
		_exit(0);
	CHECK(waitpid(child, NULL, 0) == child);
}

UNTRACED int main(int argc, char **argv)
{
	const char *step = argv[1 + count_run() % (argc - 1)];

	steady();
	if (*step >= '0' && *step <= '9') {
		work_with_child(strtol(step, NULL, 10));
		return 0;
	}
	if (!strcmp(step, "stop"))
		CHECK(!luge_stop());
	work();
	if (!strcmp(step, "stop"))
		CHECK(!luge_start());
	if (!strncmp(step, "nap=", strlen("nap=")))
		wrapper(strtol(step + strlen("nap="), NULL, 10));
	if (!strncmp(step, "spin=", strlen("spin=")))
		spin(strtol(step + strlen("spin="), NULL, 10));
	if (!strcmp(step, "kill"))
		raise(SIGKILL);
	if (!strcmp(step, "wait"))
		await_signal();
	return strcmp(step, "exit") ? 0 : 3;
}
