/* The hooks that run another program. Each carries the agent into it: see launch.h. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/launch.h"
#include "agent/next.h"
#include "base/macros.h"
#include "record/helper.h"

/* The C library's ways to run a program do not call each other through their symbols. */
struct exec_call {
	struct luge_launch launch;
	enum luge_hook hook;
	char *const *argv;
	int flags; /* of execveat() */
};

static int call_exec(const struct luge_launch *launch, char *const *environment)
{
	const struct exec_call *call = LUGE_CONTAINER_OF(launch, struct exec_call, launch);
	const struct luge_executable *file = &launch->executable;

	if (call->hook == LUGE_HOOK_EXECVEAT)
		LUGE_NEXT(LUGE_HOOK_EXECVEAT, execveat)(file->folder, file->path, call->argv,
							environment, call->flags);
	else if (call->hook == LUGE_HOOK_FEXECVE)
		LUGE_NEXT(LUGE_HOOK_FEXECVE, fexecve)(file->folder, call->argv, environment);
	else if ((call->hook == LUGE_HOOK_EXECV || call->hook == LUGE_HOOK_EXECVP) &&
		 environment == environ)
		LUGE_NEXT(call->hook, execv)(file->path, call->argv);
	else
		LUGE_NEXT(file->is_searched ? LUGE_HOOK_EXECVPE : LUGE_HOOK_EXECVE,
			  execve)(file->path, call->argv, environment);
	return errno;
}

static int exec(enum luge_hook hook, int folder, const char *path, char *const *argv,
		char *const *environment, int flags)
{
	bool is_searched = hook == LUGE_HOOK_EXECVP || hook == LUGE_HOOK_EXECVPE;
	struct exec_call call = {{{folder, path, is_searched}, call_exec}, hook, argv, flags};

	errno = luge_launch(&call.launch, environment);
	return -1;
}

LUGE_EXPORT int execv(const char *path, char *const argv[])
{
	return exec(LUGE_HOOK_EXECV, AT_FDCWD, path, argv, environ, 0);
}

LUGE_EXPORT int execve(const char *path, char *const argv[], char *const environment[])
{
	return exec(LUGE_HOOK_EXECVE, AT_FDCWD, path, argv, environment, 0);
}

LUGE_EXPORT int execvp(const char *name, char *const argv[])
{
	return exec(LUGE_HOOK_EXECVP, AT_FDCWD, name, argv, environ, 0);
}

LUGE_EXPORT int execvpe(const char *name, char *const argv[], char *const environment[])
{
	return exec(LUGE_HOOK_EXECVPE, AT_FDCWD, name, argv, environment, 0);
}

LUGE_EXPORT int execveat(int folder, const char *path, char *const argv[],
			 char *const environment[], int flags)
{
	return exec(LUGE_HOOK_EXECVEAT, folder, path, argv, environment, flags);
}

LUGE_EXPORT int fexecve(int fd, char *const argv[], char *const environment[])
{
	return exec(LUGE_HOOK_FEXECVE, fd, "", argv, environment, 0);
}

/* With LUGE_HOOK_EXECVE, the environment follows the NULL that ends the arguments. */
static int exec_list(enum luge_hook hook, const char *path, const char *first, va_list rest)
{
	size_t count = 1;
	va_list counted;
	char **argv;

	va_copy(counted, rest);
	while (va_arg(counted, char *))
		count++;
	va_end(counted);
	argv = alloca((count + 1) * sizeof(*argv));
	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return exec(hook, AT_FDCWD, path, argv,
		    hook == LUGE_HOOK_EXECVE ? va_arg(rest, char **) : environ, 0);
}

LUGE_EXPORT int execl(const char *path, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_list(LUGE_HOOK_EXECV, path, first, rest);
	va_end(rest);
	return result;
}

LUGE_EXPORT int execle(const char *path, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_list(LUGE_HOOK_EXECVE, path, first, rest);
	va_end(rest);
	return result;
}

LUGE_EXPORT int execlp(const char *name, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_list(LUGE_HOOK_EXECVP, name, first, rest);
	va_end(rest);
	return result;
}

struct spawn_call {
	struct luge_launch launch;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
	char *const *argv;
};

static int call_spawn(const struct luge_launch *launch, char *const *environment)
{
	const struct spawn_call *call = LUGE_CONTAINER_OF(launch, struct spawn_call, launch);
	enum luge_hook hook =
		launch->executable.is_searched ? LUGE_HOOK_POSIX_SPAWNP : LUGE_HOOK_POSIX_SPAWN;

	return LUGE_NEXT(hook, posix_spawn)(call->pid, launch->executable.path, call->actions,
					    call->attributes, call->argv, environment);
}

static int spawn(const struct spawn_call *call, char *const *environment)
{
	int error = luge_launch(&call->launch, environment);

	return error == EAGAIN && luge_helper_give_way() ? luge_launch(&call->launch, environment)
							 : error;
}

LUGE_EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			    const posix_spawnattr_t *attributes, char *const argv[],
			    char *const environment[])
{
	struct spawn_call call = {
		{{AT_FDCWD, path, false}, call_spawn}, pid, actions, attributes, argv};

	return spawn(&call, environment);
}

LUGE_EXPORT int posix_spawnp(pid_t *pid, const char *name,
			     const posix_spawn_file_actions_t *actions,
			     const posix_spawnattr_t *attributes, char *const argv[],
			     char *const environment[])
{
	struct spawn_call call = {
		{{AT_FDCWD, name, true}, call_spawn}, pid, actions, attributes, argv};

	return spawn(&call, environment);
}

LUGE_EXPORT int system(const char *command)
{
	struct luge_shell_launch shell = luge_launch_before_shell();
	int status = LUGE_NEXT(LUGE_HOOK_SYSTEM, system)(command);

	luge_launch_after_shell(&shell);
	return status;
}

LUGE_EXPORT FILE *popen(const char *command, const char *mode)
{
	struct luge_shell_launch shell = luge_launch_before_shell();
	FILE *stream = LUGE_NEXT(LUGE_HOOK_POPEN, popen)(command, mode);

	luge_launch_after_shell(&shell);
	return stream;
}
