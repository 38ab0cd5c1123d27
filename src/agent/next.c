#include "agent/next.h"

#include <dlfcn.h>
#include <errno.h>

#include "os/libc.h"
#include "os/syscall.h"
#include "record/section.h"

static void *_Atomic next_definitions[LUGE_HOOK_COUNT];

void *luge_next_dlsym(void)
{
	if (!next_definitions[LUGE_HOOK_DLSYM])
		next_definitions[LUGE_HOOK_DLSYM] =
			dlvsym(RTLD_NEXT, "dlsym", LUGE_FIRST_LIBC_VERSION);
	/* But an older glibc has it in libdl, which a program may link before the agent. */
	if (!next_definitions[LUGE_HOOK_DLSYM] && luge_libc_is_before("2.34"))
		next_definitions[LUGE_HOOK_DLSYM] =
			dlvsym(RTLD_DEFAULT, "dlsym", LUGE_FIRST_LIBC_VERSION);
	return next_definitions[LUGE_HOOK_DLSYM];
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
static void *look_up(enum luge_hook hook, const char *name)
{
	if (hook == LUGE_HOOK_EXECVEAT && luge_libc_is_before("2.34"))
		return (void *)execveat_by_system_call;
	if (hook == LUGE_HOOK_BARE_FORK && luge_libc_is_before("2.34"))
		return (void *)fork;
	return ((void *(*)(void *, const char *))luge_next_dlsym())(RTLD_NEXT, name);
}

void *luge_next(enum luge_hook hook)
{
	static const char *const names[LUGE_HOOK_COUNT] = {
		[LUGE_HOOK_DLSYM] = "dlsym",
		[LUGE_HOOK_MAKECONTEXT] = "makecontext",
		[LUGE_HOOK_SIGALTSTACK] = "sigaltstack",
		[LUGE_HOOK_MPROTECT] = "mprotect",
		[LUGE_HOOK_BARE_FORK] = "_Fork",
		[LUGE_HOOK_CLONE] = "clone",
		[LUGE_HOOK_CHROOT] = "chroot",
		[LUGE_HOOK_SETUID] = "setuid",
		[LUGE_HOOK_SETEUID] = "seteuid",
		[LUGE_HOOK_SETREUID] = "setreuid",
		[LUGE_HOOK_SETRESUID] = "setresuid",
		[LUGE_HOOK_FORK] = "fork",
		[LUGE_HOOK_PTHREAD_CREATE] = "pthread_create",
		[LUGE_HOOK_EXECV] = "execv",
		[LUGE_HOOK_EXECVE] = "execve",
		[LUGE_HOOK_EXECVEAT] = "execveat",
		[LUGE_HOOK_EXECVP] = "execvp",
		[LUGE_HOOK_EXECVPE] = "execvpe",
		[LUGE_HOOK_FEXECVE] = "fexecve",
		[LUGE_HOOK_POSIX_SPAWN] = "posix_spawn",
		[LUGE_HOOK_POSIX_SPAWNP] = "posix_spawnp",
		[LUGE_HOOK_POPEN] = "popen",
		[LUGE_HOOK_SYSTEM] = "system",
	};

	if (!next_definitions[hook])
		next_definitions[hook] = look_up(hook, names[hook]);
	return next_definitions[hook];
}

static void look_up_all(void)
{
	if (luge_next_dlsym()) {
		for (enum luge_hook hook = 0; hook < LUGE_HOOK_COUNT; hook++)
			luge_next(hook);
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
