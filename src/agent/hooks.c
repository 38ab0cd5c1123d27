/*
 * The functions that the agent stands in front of. Each tells it something that no sled can, or
 * makes up for its presence, and otherwise does exactly what the next definition does.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/hooks.h"
#include "agent/launch.h"
#include "modules/registry.h"
#include "modules/scanned.h"
#include "options/settings.h"
#include "os/libc.h"
#include "os/syscall.h"
#include "os/task.h"
#include "patch/code_ranges.h"
#include "patch/encode.h"
#include "queue/cursor.h"
#include "record/helper.h"
#include "record/process.h"
#include "record/recorder.h"
#include "trampolines/events.h"

#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
int execveat(int folder, const char *path, char *const argv[], char *const environment[],
	     int flags);
#endif

enum hook {
	DLSYM,
	MAKECONTEXT,
	SIGALTSTACK,
	MPROTECT,
	BARE_FORK,
	CLONE,
	CHROOT,
	SETUID,
	SETEUID,
	SETREUID,
	SETRESUID,
	FORK,
	PTHREAD_CREATE,
	EXECV,
	EXECVE,
	EXECVEAT,
	EXECVP,
	EXECVPE,
	FEXECVE,
	POSIX_SPAWN,
	POSIX_SPAWNP,
	POPEN,
	SYSTEM,
	HOOK_COUNT,
};

static void *_Atomic next_definitions[HOOK_COUNT];

/* NULL if the agent comes after libc, as a library's dependency does. No hook runs then. */
static void *next_dlsym(void)
{
	if (!next_definitions[DLSYM])
		next_definitions[DLSYM] = dlvsym(RTLD_NEXT, "dlsym", LUGE_FIRST_LIBC_VERSION);
	/* But an older glibc has it in libdl, which a program may link before the agent. */
	if (!next_definitions[DLSYM] && luge_libc_is_before("2.34"))
		next_definitions[DLSYM] = dlvsym(RTLD_DEFAULT, "dlsym", LUGE_FIRST_LIBC_VERSION);
	return next_definitions[DLSYM];
}

static int execveat_by_system_call(int folder, const char *path, char *const argv[],
				   char *const environment[], int flags)
{
	errno = (int)-LUGE_SYSCALL(execveat, folder, path, argv, environment, flags);
	return -1;
}

/*
 * glibc has two of the functions only from 2.34, and a lookup that fails would call the program's
 * malloc. A program that looks for them finds the agent's all the same, so those must work.
 */
static void *look_up(enum hook hook, const char *name)
{
	if (hook == EXECVEAT && luge_libc_is_before("2.34"))
		return (void *)execveat_by_system_call;
	if (hook == BARE_FORK && luge_libc_is_before("2.34"))
		return (void *)fork;
	return ((void *(*)(void *, const char *))next_dlsym())(RTLD_NEXT, name);
}

static void *next(enum hook hook)
{
	static const char *const names[HOOK_COUNT] = {
		[DLSYM] = "dlsym",
		[MAKECONTEXT] = "makecontext",
		[SIGALTSTACK] = "sigaltstack",
		[MPROTECT] = "mprotect",
		[BARE_FORK] = "_Fork",
		[CLONE] = "clone",
		[CHROOT] = "chroot",
		[SETUID] = "setuid",
		[SETEUID] = "seteuid",
		[SETREUID] = "setreuid",
		[SETRESUID] = "setresuid",
		[FORK] = "fork",
		[PTHREAD_CREATE] = "pthread_create",
		[EXECV] = "execv",
		[EXECVE] = "execve",
		[EXECVEAT] = "execveat",
		[EXECVP] = "execvp",
		[EXECVPE] = "execvpe",
		[FEXECVE] = "fexecve",
		[POSIX_SPAWN] = "posix_spawn",
		[POSIX_SPAWNP] = "posix_spawnp",
		[POPEN] = "popen",
		[SYSTEM] = "system",
	};

	if (!next_definitions[hook])
		next_definitions[hook] = look_up(hook, names[hook]);
	return next_definitions[hook];
}

#define NEXT(hook, function) ((__typeof__(function) *)next(hook))

static void look_up_all(void)
{
	if (next_dlsym()) {
		for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
			next(hook);
	}
	/* The program must not see the error of a lookup that failed. */
	dlerror();
}

/*
 * A lookup is not safe in a signal handler, so all are done ahead. Sanitizers call even earlier.
 * Before glibc 2.34 the first calls calloc(), which is not to be recorded.
 */
__attribute__((constructor)) static void look_ahead(void)
{
	luge_agent_call(look_up_all);
}

/*
 * Each object's _init() calls this, if it is defined, just before the object's constructors. That
 * spares the agent from wrapping dlopen(), whose search path depends on who calls it.
 */
LUGE_EXPORT void __gmon_start__(void);

void __gmon_start__(void)
{
	luge_agent_scan();
}

/* LLVM's runtime has this for programs that start it by hand. */
LUGE_EXPORT void __xray_init(void);

void __xray_init(void)
{
	luge_agent_scan();
}

/*
 * The shared ASan runtime calls this as it starts, before any constructor. Its own definition gives
 * no options, a program's comes before the agent's, and ASAN_OPTIONS adds to whichever it is.
 */
LUGE_EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return LUGE_ASAN_OPTION;
}

/* The fallback, for plugins without the usual start files and for programs built with -pg. */
void *luge_before_dlsym(const void *handle)
{
	/* Wrappers of malloc look up these two while they set themselves up. */
	if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && luge_agent_has_started() &&
	    !luge_scanned_contains(handle))
		luge_agent_scan();
	return next_dlsym();
}

/* A stack can be an array in another stack, where no stack pointer could tell them apart. */
void *luge_before_makecontext(const void *context)
{
	const stack_t *stack = &((const ucontext_t *)context)->uc_stack;

	if (luge_process_is_active())
		luge_events_declare_stack(LUGE_STACK_COROUTINE, stack->ss_sp, stack->ss_size);
	return next(MAKECONTEXT);
}

LUGE_EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict previous)
{
	int result = ((int (*)(const stack_t *, stack_t *))next(SIGALTSTACK))(stack, previous);

	/* A thread that has no ring yet asks the kernel when it gets one. */
	if (!result && stack && !(stack->ss_flags & SS_DISABLE) && luge_recorder_is_attached())
		luge_events_declare_stack(LUGE_STACK_SIGNAL, stack->ss_sp, stack->ss_size);
	return result;
}

/* The C library reads the last three arguments whether or not they were passed, and so does this.
 */
LUGE_EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	pid_t *parent_tid, *child_tid;
	va_list rest;
	void *tls;

	va_start(rest, argument);
	parent_tid = va_arg(rest, pid_t *);
	tls = va_arg(rest, void *);
	child_tid = va_arg(rest, pid_t *);
	va_end(rest);
	if ((flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM)
		luge_cursor.is_shared = true;
	return NEXT(CLONE, clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
}

/* LLVM's runtime rewrites a sled's body first, which would crash a thread in luge's patch. */
void luge_before_mprotect(const void *address, size_t bytes, int protection)
{
	uintptr_t end = (uintptr_t)address + bytes;
	struct luge_agent_section section;

	if (protection == (PROT_READ | PROT_WRITE | PROT_EXEC) &&
	    luge_code_ranges_contain(end - luge_llvm_sled_bytes) && luge_agent_enter(&section)) {
		luge_registry_yield_to_llvm(end);
		luge_slow_path_record_pause();
		luge_agent_leave(&section);
	}
}

LUGE_EXPORT int mprotect(void *address, size_t bytes, int protection)
{
	luge_before_mprotect(address, bytes, protection);
	return ((int (*)(void *, size_t, int))next(MPROTECT))(address, bytes, protection);
}

static void call_if_active(void (*function)(void))
{
	if (luge_process_is_active())
		luge_agent_call(function);
}

/* It runs no atfork handler. The child would be safe anyway, but might miss its open frames. */
LUGE_EXPORT pid_t _Fork(void)
{
	pid_t pid;

	call_if_active(luge_process_prepare_fork);
	pid = ((pid_t(*)(void))next(BARE_FORK))();
	if (!pid)
		call_if_active(luge_process_after_fork_child);
	return pid;
}

/* A daemon forks, closes every descriptor, and then gives up the means to open its trace. */
LUGE_EXPORT int chroot(const char *path)
{
	call_if_active(luge_process_prepare_confinement);
	return ((int (*)(const char *))next(CHROOT))(path);
}

static void before_changing_user(void)
{
	/* Only root loses access by changing uid. Others may gain it, so their trace can wait. */
	if (luge_process_is_active() && luge_task_user() == 0)
		call_if_active(luge_process_prepare_confinement);
}

LUGE_EXPORT int setuid(uid_t user)
{
	before_changing_user();
	return ((int (*)(uid_t))next(SETUID))(user);
}

LUGE_EXPORT int seteuid(uid_t effective)
{
	before_changing_user();
	return ((int (*)(uid_t))next(SETEUID))(effective);
}

LUGE_EXPORT int setreuid(uid_t real, uid_t effective)
{
	before_changing_user();
	return ((int (*)(uid_t, uid_t))next(SETREUID))(real, effective);
}

LUGE_EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved)
{
	before_changing_user();
	return ((int (*)(uid_t, uid_t, uid_t))next(SETRESUID))(real, effective, saved);
}

/* EAGAIN may mean that the helper thread has the task which the program needs. */
LUGE_EXPORT pid_t fork(void)
{
	pid_t pid = NEXT(FORK, fork)();

	return pid < 0 && errno == EAGAIN && luge_helper_give_way() ? NEXT(FORK, fork)() : pid;
}

LUGE_EXPORT int pthread_create(pthread_t *restrict thread,
			       const pthread_attr_t *restrict attributes, void *(*body)(void *),
			       void *restrict argument)
{
	int error = NEXT(PTHREAD_CREATE, pthread_create)(thread, attributes, body, argument);

	/* It also gives EAGAIN when it cannot map a stack, but then leaves ENOMEM in errno. */
	if (error == EAGAIN && errno != ENOMEM && luge_helper_give_way())
		error = NEXT(PTHREAD_CREATE, pthread_create)(thread, attributes, body, argument);
	return error;
}

/* The C library's ways to run a program do not call each other through their symbols. */
struct exec_call {
	struct luge_launch launch;
	enum hook hook;
	char *const *argv;
	int flags; /* of execveat() */
};

static int call_exec(const struct luge_launch *launch, char *const *environment)
{
	const struct exec_call *call = LUGE_CONTAINER_OF(launch, struct exec_call, launch);
	const struct luge_executable *file = &launch->executable;

	if (call->hook == EXECVEAT)
		NEXT(EXECVEAT, execveat)(file->folder, file->path, call->argv, environment,
					 call->flags);
	else if (call->hook == FEXECVE)
		NEXT(FEXECVE, fexecve)(file->folder, call->argv, environment);
	else if ((call->hook == EXECV || call->hook == EXECVP) && environment == environ)
		NEXT(call->hook, execv)(file->path, call->argv);
	else
		NEXT(file->is_searched ? EXECVPE : EXECVE, execve)(file->path, call->argv,
								   environment);
	return errno;
}

static int exec(enum hook hook, int folder, const char *path, char *const *argv,
		char *const *environment, int flags)
{
	bool is_searched = hook == EXECVP || hook == EXECVPE;
	struct exec_call call = {{{folder, path, is_searched}, call_exec}, hook, argv, flags};

	errno = luge_launch(&call.launch, environment);
	return -1;
}

LUGE_EXPORT int execv(const char *path, char *const argv[])
{
	return exec(EXECV, AT_FDCWD, path, argv, environ, 0);
}

LUGE_EXPORT int execve(const char *path, char *const argv[], char *const environment[])
{
	return exec(EXECVE, AT_FDCWD, path, argv, environment, 0);
}

LUGE_EXPORT int execvp(const char *name, char *const argv[])
{
	return exec(EXECVP, AT_FDCWD, name, argv, environ, 0);
}

LUGE_EXPORT int execvpe(const char *name, char *const argv[], char *const environment[])
{
	return exec(EXECVPE, AT_FDCWD, name, argv, environment, 0);
}

LUGE_EXPORT int execveat(int folder, const char *path, char *const argv[],
			 char *const environment[], int flags)
{
	return exec(EXECVEAT, folder, path, argv, environment, flags);
}

LUGE_EXPORT int fexecve(int fd, char *const argv[], char *const environment[])
{
	return exec(FEXECVE, fd, "", argv, environment, 0);
}

/* With EXECVE, the environment follows the NULL that ends the arguments. */
static int exec_list(enum hook hook, const char *path, const char *first, va_list rest)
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
	return exec(hook, AT_FDCWD, path, argv, hook == EXECVE ? va_arg(rest, char **) : environ,
		    0);
}

LUGE_EXPORT int execl(const char *path, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_list(EXECV, path, first, rest);
	va_end(rest);
	return result;
}

LUGE_EXPORT int execle(const char *path, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_list(EXECVE, path, first, rest);
	va_end(rest);
	return result;
}

LUGE_EXPORT int execlp(const char *name, const char *first, ...)
{
	va_list rest;
	int result;

	va_start(rest, first);
	result = exec_list(EXECVP, name, first, rest);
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
	enum hook hook = launch->executable.is_searched ? POSIX_SPAWNP : POSIX_SPAWN;

	return NEXT(hook, posix_spawn)(call->pid, launch->executable.path, call->actions,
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
	int status = NEXT(SYSTEM, system)(command);

	luge_launch_after_shell(&shell);
	return status;
}

LUGE_EXPORT FILE *popen(const char *command, const char *mode)
{
	struct luge_shell_launch shell = luge_launch_before_shell();
	FILE *stream = NEXT(POPEN, popen)(command, mode);

	luge_launch_after_shell(&shell);
	return stream;
}
