/* Changes its own circumstances, one step for each argument. The step "work" makes the calls. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "processes/scenario.h"

#define NOBODY 65534
#define DESCRIPTORS 1024

LEAF(work)

UNTRACED static void set_limit(int resource, rlim_t value)
{
	CHECK(!setrlimit(resource, &(struct rlimit){value, value}));
}

/* Every free number then names the file "data", which must stay empty. The helper may take one. */
UNTRACED static void reuse_descriptors(void)
{
	struct rlimit limit;
	int data;

	CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
	set_limit(RLIMIT_NOFILE, limit.rlim_max);
	data = open("data", O_RDWR | O_CREAT, 0600);
	for (int fd = data; fd < DESCRIPTORS - 1; fd = dup(data))
		CHECK(fd >= 0);
}

UNTRACED static void use_up_descriptors(void)
{
	set_limit(RLIMIT_NOFILE, 16);
	while (dup(STDOUT_FILENO) >= 0)
		;
}

UNTRACED static void go_on_in_child(void)
{
	pid_t child = fork();

	if (child) {
		await_success(child);
		exit(0);
	}
}

/* Lets the test act at this point. */
UNTRACED static void wait_for_test(void)
{
	char byte;

	CHECK(write(STDOUT_FILENO, "waiting\n", 8) == 8 && read(STDIN_FILENO, &byte, 1) == 0);
}

UNTRACED static void take(const char *step)
{
	sigset_t pending;

	if (!strcmp(step, "work"))
		repeat(work, MANY_CALLS);
	else if (!strcmp(step, "close"))
		closefrom(3);
	else if (!strcmp(step, "reuse"))
		reuse_descriptors();
	else if (!strcmp(step, "use_up"))
		use_up_descriptors();
	else if (!strcmp(step, "lowest"))
		CHECK(dup(STDOUT_FILENO) == 3 && !close(3));
	else if (!strcmp(step, "log_to_data"))
		CHECK(!close(STDERR_FILENO) && open("data", O_RDWR | O_CREAT, 0600) == 2);
	else if (!strcmp(step, "chdir"))
		CHECK(!mkdir("elsewhere", 0700) && !chdir("elsewhere"));
	else if (!strcmp(step, "chroot"))
		CHECK(!mkdir("jail", 0700) && !chroot("jail") && !chdir("/"));
	else if (!strcmp(step, "setuid"))
		CHECK(!setgid(NOBODY) && !setuid(NOBODY) && getuid() == NOBODY);
	else if (!strcmp(step, "seteuid"))
		CHECK(!seteuid(NOBODY) && geteuid() == NOBODY && getuid() == 0);
	else if (!strcmp(step, "regain"))
		CHECK(!seteuid(0));
	else if (!strcmp(step, "setreuid"))
		CHECK(!setreuid(-1, NOBODY) && geteuid() == NOBODY && getuid() == 0);
	else if (!strcmp(step, "setresuid"))
		CHECK(!setresuid(NOBODY - 1, NOBODY, 0) && geteuid() == NOBODY &&
		      getuid() == NOBODY - 1);
	else if (!strcmp(step, "unshare_user"))
		CHECK(!unshare(CLONE_NEWUSER));
	else if (!strcmp(step, "unshare_pid"))
		CHECK(!unshare(CLONE_NEWPID | CLONE_NEWNS | CLONE_FILES));
	else if (!strcmp(step, "fork"))
		go_on_in_child();
	else if (!strcmp(step, "limit_size"))
		set_limit(RLIMIT_FSIZE, 1);
	else if (!strcmp(step, "wait"))
		wait_for_test();
	else
		CHECK(!"a known step");
	sigemptyset(&pending); /* the kernel fills only its start */
	CHECK(!sigpending(&pending) && sigisemptyset(&pending));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		take(argv[i]);
	CHECK(write(STDOUT_FILENO, "ok\n", 3) == 3);
	return 0;
}
