/*
 * The functions that the agent stands in front of. Each tells it something that no sled can, and
 * then does exactly what the next definition does.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "agent.h"
#include "events.h"
#include "patch/code_ranges.h"
#include "patch/writer.h"
#include "platform/task.h"
#include "process.h"
#include "registry/receipts.h"
#include "registry/registry.h"
#include "threads/recorder.h"
#include "trampolines/trampolines.h"

/* The version that dlsym() has had since it moved into the C library. */
#define DLSYM_VERSION "GLIBC_2.34"

enum hook {
	DLSYM,
	MAKECONTEXT,
	SIGALTSTACK,
	MPROTECT,
	FORK,
	CHROOT,
	SETUID,
	SETEUID,
	SETREUID,
	SETRESUID,
	HOOK_COUNT,
};

static void *_Atomic next_definitions[HOOK_COUNT];

/* NULL if the agent comes after libc, as a library's dependency does. No hook runs then. */
static void *next_dlsym(void)
{
	if (!next_definitions[DLSYM])
		next_definitions[DLSYM] = dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
	return next_definitions[DLSYM];
}

static void *next(enum hook hook)
{
	static const char *const names[HOOK_COUNT] = {
		[DLSYM] = "dlsym",
		[MAKECONTEXT] = "makecontext",
		[SIGALTSTACK] = "sigaltstack",
		[MPROTECT] = "mprotect",
		[FORK] = "_Fork",
		[CHROOT] = "chroot",
		[SETUID] = "setuid",
		[SETEUID] = "seteuid",
		[SETREUID] = "setreuid",
		[SETRESUID] = "setresuid",
	};

	if (!next_definitions[hook])
		next_definitions[hook] =
			((void *(*)(void *, const char *))next_dlsym())(RTLD_NEXT, names[hook]);
	return next_definitions[hook];
}

/* A lookup is not safe in a signal handler, so all are done ahead. Sanitizers call even earlier. */
__attribute__((constructor)) static void look_up_all(void)
{
	if (!next_dlsym()) {
		dlerror();
		return;
	}
	for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
		next(hook);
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

/* The fallback, for plugins without the usual start files and for programs built with -pg. */
void *luge_before_dlsym(const void *handle)
{
	/* Wrappers of malloc look up these two while they set themselves up. */
	if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && luge_agent_has_started() &&
	    !luge_receipt_exists(handle))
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

/* LLVM's runtime rewrites a sled's body first, which would crash a thread in luge's patch. */
LUGE_EXPORT int mprotect(void *address, size_t bytes, int protection)
{
	uintptr_t end = (uintptr_t)address + bytes;
	struct luge_guest guest;

	if (protection == (PROT_READ | PROT_WRITE | PROT_EXEC) &&
	    luge_code_ranges_hold(end - luge_llvm_sled_bytes) && luge_guest_enter(&guest)) {
		luge_registry_yield_to_llvm(end);
		luge_guest_leave(&guest);
	}
	return ((int (*)(void *, size_t, int))next(MPROTECT))(address, bytes, protection);
}

static void run_as_guest(void (*function)(void))
{
	if (luge_process_is_active())
		luge_guest_call(function);
}

/* It runs no atfork handler. The child would be safe anyway, but might miss its open frames. */
LUGE_EXPORT pid_t _Fork(void)
{
	pid_t pid;

	run_as_guest(luge_process_prepare_fork);
	pid = ((pid_t(*)(void))next(FORK))();
	if (!pid)
		run_as_guest(luge_process_become_child);
	return pid;
}

/* A daemon forks, closes every descriptor, and then gives up the means to open its trace. */
LUGE_EXPORT int chroot(const char *path)
{
	run_as_guest(luge_process_prepare_confinement);
	return ((int (*)(const char *))next(CHROOT))(path);
}

static void before_changing_user(void)
{
	/* Any other user may be about to gain access, and had better wait for it. */
	if (luge_process_is_active() && luge_task_user() == 0)
		run_as_guest(luge_process_prepare_confinement);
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
