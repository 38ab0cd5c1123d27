/*
 * The functions that the agent stands in front of. Each tells it something that no sled can, or
 * makes up for its presence, and otherwise does exactly what the next definition does.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/hooks.h"
#include "agent/launch.h"
#include "agent/next.h"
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
	return luge_next_dlsym();
}

/* A stack can be an array in another stack, where no stack pointer could tell them apart. */
void *luge_before_makecontext(const void *context)
{
	const stack_t *stack = &((const ucontext_t *)context)->uc_stack;

	if (luge_process_is_active())
		luge_events_declare_stack(LUGE_STACK_COROUTINE, stack->ss_sp, stack->ss_size);
	return luge_next(LUGE_HOOK_MAKECONTEXT);
}

LUGE_EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict previous)
{
	int result = ((int (*)(const stack_t *, stack_t *))luge_next(LUGE_HOOK_SIGALTSTACK))(
		stack, previous);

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
	return LUGE_NEXT(LUGE_HOOK_CLONE, clone)(function, stack, flags, argument, parent_tid, tls,
						 child_tid);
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
	return ((int (*)(void *, size_t, int))luge_next(LUGE_HOOK_MPROTECT))(address, bytes,
									     protection);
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
	pid = ((pid_t(*)(void))luge_next(LUGE_HOOK_BARE_FORK))();
	if (!pid)
		call_if_active(luge_process_after_fork_child);
	return pid;
}

/* A daemon forks, closes every descriptor, and then gives up the means to open its trace. */
LUGE_EXPORT int chroot(const char *path)
{
	call_if_active(luge_process_prepare_confinement);
	return ((int (*)(const char *))luge_next(LUGE_HOOK_CHROOT))(path);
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
	return ((int (*)(uid_t))luge_next(LUGE_HOOK_SETUID))(user);
}

LUGE_EXPORT int seteuid(uid_t effective)
{
	before_changing_user();
	return ((int (*)(uid_t))luge_next(LUGE_HOOK_SETEUID))(effective);
}

LUGE_EXPORT int setreuid(uid_t real, uid_t effective)
{
	before_changing_user();
	return ((int (*)(uid_t, uid_t))luge_next(LUGE_HOOK_SETREUID))(real, effective);
}

LUGE_EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved)
{
	before_changing_user();
	return ((int (*)(uid_t, uid_t, uid_t))luge_next(LUGE_HOOK_SETRESUID))(real, effective,
									      saved);
}

/* EAGAIN may mean that the helper thread has the task which the program needs. */
LUGE_EXPORT pid_t fork(void)
{
	pid_t pid = LUGE_NEXT(LUGE_HOOK_FORK, fork)();

	return pid < 0 && errno == EAGAIN && luge_helper_give_way()
		       ? LUGE_NEXT(LUGE_HOOK_FORK, fork)()
		       : pid;
}

LUGE_EXPORT int pthread_create(pthread_t *restrict thread,
			       const pthread_attr_t *restrict attributes, void *(*body)(void *),
			       void *restrict argument)
{
	int error = LUGE_NEXT(LUGE_HOOK_PTHREAD_CREATE, pthread_create)(thread, attributes, body,
									argument);

	/* It also gives EAGAIN when it cannot map a stack, but then leaves ENOMEM in errno. */
	if (error == EAGAIN && errno != ENOMEM && luge_helper_give_way())
		error = LUGE_NEXT(LUGE_HOOK_PTHREAD_CREATE, pthread_create)(thread, attributes,
									    body, argument);
	return error;
}
