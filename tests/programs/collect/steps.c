/* Takes the steps that its arguments name, in order. A number is that many calls of work(). */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <luge.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "check.h"

enum {
	CHILDREN = 20,
	CALLS_EACH = 1000,
	POPULATE_WRITE = 23, /* advice that older headers lack */
};

static char **rest; /* the steps after this one */

TRACED void work(void)
{
	KEEP();
}

TRACED void side_work(void)
{
	KEEP();
}

UNTRACED static void *work_aside(void *unused)
{
	for (int i = 0; i < CALLS_EACH; i++)
		side_work();
	return unused;
}

UNTRACED static void run_thread(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, work_aside, NULL) && !pthread_join(thread, NULL));
}

UNTRACED static void run_children(void)
{
	int status;

	for (int i = 0; i < CHILDREN; i++) {
		if (!fork()) {
			work_aside(NULL);
			_exit(0);
		}
	}
	for (int i = 0; i < CHILDREN; i++)
		CHECK(wait(&status) > 0 && !status);
}

/* Says so, and waits for a byte or the end of its input. */
UNTRACED static void wait_for_input(void)
{
	char byte;

	CHECK(write(STDOUT_FILENO, "waiting\n", 8) == 8 && read(STDIN_FILENO, &byte, 1) >= 0);
}

/* With no fork handlers and no traced call, the child keeps all of its parent's mappings. */
UNTRACED static void leave_child_behind(void)
{
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
		wait_for_input();
		_exit(0);
	}
}

UNTRACED static void close_descriptors(void)
{
	closefrom(STDERR_FILENO + 1);
}

/* Makes a system call fail with EINVAL when one of its arguments has this value. */
UNTRACED static void refuse(unsigned call, unsigned argument, unsigned value)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + sizeof(__u64) * argument),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(code) / sizeof(code[0]), code};

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

/* Answers as a system that cannot alias a mapping does. */
UNTRACED static void refuse_aliases(void)
{
	refuse(SYS_mremap, 1, 0);
}

/* Answers as Linux does before 5.14. */
UNTRACED static void refuse_populating(void)
{
	refuse(SYS_madvise, 2, POPULATE_WRITE);
}

UNTRACED static void change_folder(void)
{
	CHECK(!chdir("/"));
}

UNTRACED static void take_snapshot(void)
{
	CHECK(!luge_snapshot());
}

UNTRACED static void be_killed(void)
{
	CHECK(!raise(SIGKILL));
}

UNTRACED static void execute_rest(void)
{
	CHECK(!execvp(rest[0], rest));
}

static const struct {
	const char *name;
	void (*take)(void);
} steps[] = {
	{"thread", run_thread},
	{"children", run_children},
	{"wait", wait_for_input},
	{"orphan", leave_child_behind},
	{"close", close_descriptors},
	{"no-alias", refuse_aliases},
	{"chdir", change_folder},
	{"snapshot", take_snapshot},
	{"kill", be_killed},
	{"exec", execute_rest},
	{"no-populate", refuse_populating},
};

UNTRACED int main(int argc, char **argv)
{
	for (int at = 1; at < argc; at++) {
		long calls = strtol(argv[at], NULL, 10);
		size_t i = 0;

		rest = argv + at + 1;
		for (long call = 0; call < calls; call++)
			work();
		if (calls)
			continue;
		while (strcmp(argv[at], steps[i].name) != 0)
			CHECK(++i < sizeof(steps) / sizeof(steps[0]));
		steps[i].take();
	}
	return 0;
}
