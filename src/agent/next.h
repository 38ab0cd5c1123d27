/* The definitions that the agent's hooks stand in front of. */
#pragma once

#include <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
int execveat(int folder, const char *path, char *const argv[], char *const environment[],
	     int flags);
#endif

enum luge_hook {
	LUGE_HOOK_DLSYM,
	LUGE_HOOK_MAKECONTEXT,
	LUGE_HOOK_SIGALTSTACK,
	LUGE_HOOK_MPROTECT,
	LUGE_HOOK_BARE_FORK,
	LUGE_HOOK_CLONE,
	LUGE_HOOK_CHROOT,
	LUGE_HOOK_SETUID,
	LUGE_HOOK_SETEUID,
	LUGE_HOOK_SETREUID,
	LUGE_HOOK_SETRESUID,
	LUGE_HOOK_FORK,
	LUGE_HOOK_PTHREAD_CREATE,
	LUGE_HOOK_EXECV,
	LUGE_HOOK_EXECVE,
	LUGE_HOOK_EXECVEAT,
	LUGE_HOOK_EXECVP,
	LUGE_HOOK_EXECVPE,
	LUGE_HOOK_FEXECVE,
	LUGE_HOOK_POSIX_SPAWN,
	LUGE_HOOK_POSIX_SPAWNP,
	LUGE_HOOK_POPEN,
	LUGE_HOOK_SYSTEM,
	LUGE_HOOK_COUNT,
};

void *luge_next(enum luge_hook hook);
/* NULL if the agent comes after libc, as a library's dependency does. No hook runs then. */
void *luge_next_dlsym(void);

#define LUGE_NEXT(hook, function) ((__typeof__(function) *)luge_next(hook))
