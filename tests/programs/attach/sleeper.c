/*
 * Its one thread makes the call that its argument names, once, and checks that it ended only for
 * what it waited for: a byte of input, or SIGUSR1.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <time.h>

#include "check.h"

enum {
	LONG_SECONDS = 100000,
	FLOOD_BYTES = 1 << 20,
};

static volatile sig_atomic_t was_signalled;

UNTRACED static void note(int signal)
{
	was_signalled = signal;
}

/* It prints how much of the sleep has passed. */
TRACED void sleep_long(void)
{
	struct timespec left;

	CHECK(nanosleep(&(struct timespec){LONG_SECONDS, 0}, &left) < 0 && errno == EINTR);
	CHECK(was_signalled);
	dprintf(1, "%lld\n", (LONG_SECONDS - left.tv_sec) * 1000000000LL - left.tv_nsec);
}

TRACED void wait_in_epoll(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int fd = epoll_create1(0);

	CHECK(!epoll_ctl(fd, EPOLL_CTL_ADD, 0, &event));
	CHECK(epoll_wait(fd, &event, 1, LONG_SECONDS * 1000) == 1);
}

TRACED void wait_for_signal(int suspends)
{
	sigset_t set, others;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, &others);
	if (suspends)
		CHECK(sigsuspend(&others) < 0 && errno == EINTR && was_signalled);
	else
		CHECK(sigtimedwait(&set, NULL, &(struct timespec){LONG_SECONDS, 0}) == SIGUSR1);
	sigprocmask(SIG_BLOCK, NULL, &set);
	CHECK(sigismember(&set, SIGUSR1));
}

UNTRACED int main(int argc, char **argv)
{
	static char bytes[FLOOD_BYTES];
	fd_set input;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	prctl(PR_SET_TIMERSLACK, 1);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = note}, NULL);
	FD_ZERO(&input);
	FD_SET(0, &input);
	dprintf(1, "%d\n", getpid());
	if (!strcmp(argv[argc - 1], "read"))
		CHECK(read(0, bytes, 1) == 1);
	else if (!strcmp(argv[argc - 1], "poll"))
		CHECK(poll(&(struct pollfd){0, POLLIN, 0}, 1, LONG_SECONDS * 1000) == 1);
	else if (!strcmp(argv[argc - 1], "select"))
		CHECK(select(1, &input, NULL, NULL, &(struct timeval){LONG_SECONDS, 0}) == 1);
	else if (!strcmp(argv[argc - 1], "write"))
		CHECK(write(1, bytes, sizeof(bytes)) == sizeof(bytes));
	else if (!strcmp(argv[argc - 1], "nanosleep"))
		sleep_long();
	else if (!strcmp(argv[argc - 1], "epoll_wait"))
		wait_in_epoll();
	else
		wait_for_signal(!strcmp(argv[argc - 1], "sigsuspend"));
	dprintf(1, "ok\n");
	return 0;
}
