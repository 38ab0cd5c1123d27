#include "command/record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/util/fail.h"

struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
};

static sigset_t signals_to_await(void)
{
	static const int signals[] = {SIGCHLD, SIGHUP,   SIGINT,  SIGQUIT, SIGABRT,
				      SIGUSR1, SIGUSR2,  SIGPIPE, SIGALRM, SIGTERM,
				      SIGCONT, SIGWINCH, SIGPWR};
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < LUGE_COUNT_OF(signals); i++)
		sigaddset(&set, signals[i]);
	for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
		sigaddset(&set, signal);
	return set;
}

/* The terminal signals the whole process group, but a hang-up goes to the session's leader. */
static bool should_pass_on(const siginfo_t *info, pid_t child)
{
	if (info->si_code == SI_KERNEL)
		return info->si_signo == SIGALRM ||
		       (info->si_signo == SIGHUP && getsid(0) == getpid());
	return info->si_signo != SIGCHLD && info->si_pid != child;
}

/* A failed exec sends its errno through the pipe; a good one closes it. */
static pid_t start(const char *path, char *const *argv, const struct inheritance *inheritance)
{
	int report[2];
	int error;
	pid_t pid = pipe2(report, O_CLOEXEC) < 0 ? -1 : fork();

	if (pid < 0)
		luge_fail(LUGE_EXIT_FAILURE, "cannot start a process: %s", strerror(errno));
	if (!pid) {
		sigaction(SIGCHLD, &inheritance->on_child, NULL);
		sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
		execvp(path, argv);
		error = errno;
		_exit(write(report[1], &error, sizeof(error)) < 0 ? LUGE_EXIT_CANNOT_RUN : 0);
	}
	close(report[1]);
	if (read(report[0], &error, sizeof(error)) == sizeof(error))
		luge_fail(error == ENOENT ? LUGE_EXIT_NOT_FOUND : LUGE_EXIT_CANNOT_RUN,
			  "cannot run %s: %s; check the file and its interpreter", path,
			  strerror(error));
	close(report[0]);
	return pid;
}

/* A signal that came to us ignored, as under nohup, asks nothing. */
static bool asks_to_stop(int signal)
{
	struct sigaction action;

	return (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) &&
	       !sigaction(signal, NULL, &action) && action.sa_handler != SIG_IGN;
}

/* Blocks the signals, and returns the state that we began with, which every child gets. */
static const struct inheritance *take_over_signals(const sigset_t *awaited)
{
	static struct inheritance original;
	static bool is_taken;

	if (!is_taken) {
		/* If SIGCHLD came to us ignored, the kernel would discard the status. */
		sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original.on_child);
		sigprocmask(SIG_BLOCK, awaited, &original.mask);
		is_taken = true;
	}
	return &original;
}

struct luge_child luge_child_run(const char *path, char *const *argv)
{
	sigset_t awaited = signals_to_await();
	struct luge_child child = {.pid = start(path, argv, take_over_signals(&awaited))};
	siginfo_t info;

	while (waitpid(child.pid, &child.wait_status, WNOHANG) != child.pid) {
		if (sigwaitinfo(&awaited, &info) < 0)
			continue;
		if (asks_to_stop(info.si_signo) && info.si_pid != child.pid)
			child.interruption = info.si_signo;
		if (should_pass_on(&info, child.pid))
			kill(child.pid, info.si_signo);
	}
	/* Ctrl-C reaches both of us, and the child can be gone before we have seen it. */
	if (!child.interruption)
		child.interruption = luge_child_pending_interruption();
	return child;
}

int luge_child_pending_interruption(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (int signal = 1; signal < SIGRTMIN; signal++) {
		if (sigismember(&pending, signal) > 0 && asks_to_stop(signal))
			return signal;
	}
	return 0;
}

int luge_child_status(const struct luge_child *child)
{
	return WIFSIGNALED(child->wait_status) ? LUGE_EXIT_SIGNALLED + WTERMSIG(child->wait_status)
					       : WEXITSTATUS(child->wait_status);
}
