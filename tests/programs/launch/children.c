/*
 * children HOW [PROGRAM]: starts the program, by default itself, with only LANG=C in its
 * environment. With "child" it prints that environment.
 */
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

static char *own[] = {"LANG=C", NULL};
static const char *how;

TRACED void in_child(char **environment)
{
	CHECK(environment == environ);
	for (; *environment; environment++)
		puts(*environment);
}

static int is(const char *name)
{
	return !strcmp(how, name);
}

static void exec(char **argv)
{
	if (is("execve") || is("vfork"))
		execve(argv[0], argv, own);
	if (is("execle"))
		execle(argv[0], argv[0], argv[1], NULL, own);
	if (is("execvpe"))
		execvpe(strrchr(argv[0], '/') + 1, argv, own);
	if (is("fexecve"))
		fexecve(open(argv[0], O_PATH), argv, own);
	if (is("execveat"))
		execveat(open("/", O_PATH), argv[0] + 1, argv, own, 0);
	CHECK(!clearenv() && !putenv(own[0]));
	if (is("execv"))
		execv(argv[0], argv);
	if (is("execvp"))
		execvp(argv[0], argv);
	if (is("execl"))
		execl(argv[0], argv[0], argv[1], NULL);
	if (is("execlp"))
		execlp(argv[0], argv[0], argv[1], NULL);
	_exit(1);
}

static void *idle(void *argument)
{
	pause();
	return argument;
}

/* NOLINTBEGIN(cert-env33-c): the shell is what is being tested */
static void run_in_shell(const char *program)
{
	char command[4200];
	pthread_t thread;

	snprintf(command, sizeof(command), "unset PWD; exec '%s' child", program);
	if (is("threaded_system"))
		CHECK(!pthread_create(&thread, NULL, idle, NULL));
	CHECK(!clearenv() && !putenv(own[0]));
	if (is("popen")) {
		FILE *input = popen(command, "w");

		CHECK(input && !pclose(input));
	} else {
		CHECK(!system(command));
	}
	if (is("threaded_system"))
		CHECK(!system(command));
	CHECK(environ[0] == own[0] && !environ[1]);
}
/* NOLINTEND(cert-env33-c) */

static pid_t fork_and_exec(char **argv)
{
	/* NOLINTBEGIN(*-unsafe-functions,cert-msc*,clang-analyzer-*fork): vfork is being tested */
	pid_t pid = is("vfork") ? vfork() : fork();

	if (!pid)
		exec(argv);
	/* NOLINTEND(*-unsafe-functions,cert-msc*,clang-analyzer-*fork) */
	return pid;
}

int main(int argc, char **argv, char **environment)
{
	char *child[] = {argc > 2 ? argv[2] : argv[0], "child", NULL};
	int status;
	pid_t pid;

	how = argv[1];
	if (is("child")) {
		in_child(environment);
		return 0;
	}
	if (strstr(how, "system") || is("popen")) {
		run_in_shell(child[0]);
		return 0;
	}
	if (is("posix_spawn"))
		CHECK(!posix_spawn(&pid, child[0], NULL, NULL, child, own));
	else if (is("posix_spawnp"))
		CHECK(!posix_spawnp(&pid, strrchr(child[0], '/') + 1, NULL, NULL, child, own));
	else
		pid = fork_and_exec(child);
	CHECK(waitpid(pid, &status, 0) == pid && !status);
}
