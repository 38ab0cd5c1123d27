/*
 * Forks a child that makes no traced call, and execs. Its helper thread sleeps before it creates a
 * trace. A seccomp filter hands that sleep to the child, so the argument decides whether exec comes
 * "during" it or "after" it, and the machine's speed does not.
 */
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "check.h"

enum {
	PATIENCE_SECONDS = 60
};

/* The C library sleeps with clock_nanosleep, so only the agent makes this call. */
UNTRACED static int intercept_nanosleep(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_nanosleep, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
	long listener;

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			   &filter);
	CHECK(listener >= 0);
	return (int)listener;
}

UNTRACED static void await_own_trace(void)
{
	const char *output = getenv("LUGE_OUTPUT");
	char *pattern;
	glob_t found;

	CHECK(output && asprintf(&pattern, "%.*s/*.%d.luge", (int)(strrchr(output, '/') - output),
				 output, getpid()) > 0);
	while (glob(pattern, 0, NULL, &found))
		usleep(1000);
	globfree(&found);
	free(pattern);
}

UNTRACED static void run_child(int listener, const char *when)
{
	struct seccomp_notif sleeper = {0};

	alarm(PATIENCE_SECONDS);
	CHECK(!ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &sleeper));
	if (!strcmp(when, "after")) {
		CHECK(!ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
			     &(struct seccomp_notif_resp){.id = sleeper.id}));
		await_own_trace();
	}
	CHECK(!execl("/bin/true", "true", NULL));
}

int main(int argc, char **argv)
{
	int listener = intercept_nanosleep(), status;
	pid_t child;

	CHECK(argc == 2);
	child = fork();
	if (!child)
		run_child(listener, argv[1]);
	CHECK(waitpid(child, &status, 0) == child && !status);
	printf("%d %d\n", getpid(), child);
	return 0;
}
