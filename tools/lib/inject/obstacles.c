#include "lib/inject/obstacles.h"

#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/attach.h"
#include "lib/launch/binary.h"
#include "os/kernel.h"
#include "os/system.h"

enum yama_scope {
	YAMA_DESCENDANTS = 1,
	YAMA_ADMINISTRATOR,
	YAMA_NOBODY,
};

static void check_tracer(const struct luge_process *process,
			 const struct luge_thread_status *thread)
{
	if (thread->tracer)
		luge_process_refuse(process, "process %d (%s) is tracing it; detach that first",
				    thread->tracer,
				    luge_thread_status(thread->tracer, thread->tracer).name);
}

void luge_obstacles_explain_denial(const struct luge_process *process, pid_t tid, int error)
{
	struct luge_thread_status thread = luge_thread_status(process->pid, tid);
	char text[16] = "";
	long scope;

	check_tracer(process, &thread);
	if (error != EPERM && error != EACCES)
		luge_process_refuse(process, "%s; check that it still runs", strerror(error));
	luge_file_read("/proc/sys/kernel/yama/ptrace_scope", text, sizeof(text));
	scope = strtol(text, NULL, 10);
	if (scope >= YAMA_NOBODY)
		luge_process_refuse(
			process,
			"Yama forbids all tracing until the next boot (kernel.yama.ptrace_scope is 3); " LUGE_RESTART_ADVICE);
	if (geteuid() && thread.user != geteuid())
		luge_process_refuse(process,
				    "it belongs to user %u; run luge as that user or as root",
				    thread.user);
	if (scope >= YAMA_DESCENDANTS)
		luge_process_refuse(
			process,
			"Yama restricts tracing (kernel.yama.ptrace_scope is %ld); run luge as root with CAP_SYS_PTRACE, or set that to 0 with sysctl",
			scope);
	luge_process_refuse(
		process,
		"the kernel denies access, as it does if a program has changed its user or is not dumpable; run luge as root, and in a container with CAP_SYS_PTRACE");
}

static void check_machine(const struct luge_process *process)
{
	unsigned a, b, c = 0, d;

	if (syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == ENOSYS)
		luge_process_refuse(process, "that needs Linux 5.6 or later; " LUGE_RESTART_ADVICE);
	if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
		luge_process_refuse(process,
				    "that needs a processor with XSAVE; " LUGE_RESTART_ADVICE);
}

static void check_leader(const struct luge_process *process)
{
	struct luge_thread_status leader = luge_thread_status(process->pid, process->pid);

	if (!leader.state)
		luge_process_refuse(process, "there is no such process; look up its id with pgrep");
	if (leader.process != process->pid)
		luge_process_refuse(process, "that is a thread of process %d; name the process",
				    leader.process);
	if (process->pid == getpid())
		luge_process_refuse(process, "that is luge itself; name the program");
	if (leader.state == 'Z')
		luge_process_refuse(
			process,
			"it has ended, or its main thread has; if it still runs, " LUGE_RESTART_ADVICE);
}

void luge_obstacles_open(struct luge_process *process, pid_t pid)
{
	char *path = luge_xasprintf("/proc/%d/mem", pid);
	int error;

	*process =
		(struct luge_process){.pid = pid, .handle = (int)syscall(SYS_pidfd_open, pid, 0)};
	error = errno;
	if (process->handle >= 0) {
		process->memory = open(path, O_RDWR | O_CLOEXEC);
		error = errno;
	}
	free(path);
	check_leader(process);
	check_machine(process);
	if (process->handle < 0 || process->memory < 0)
		luge_obstacles_explain_denial(process, pid, error);
	if (flock(process->memory, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		luge_process_refuse(process,
				    "another luge is attached to it; wait for that, or end it");
}

/* The agent's work is done on every thread, so each one's filter counts. */
static void check_thread(const struct luge_process *process,
			 const struct luge_thread_status *thread, bool ignores_seccomp)
{
	check_tracer(process, thread);
	if (thread->state == 'T')
		luge_process_refuse(process, "it is stopped; continue it with kill -CONT %d",
				    process->pid);
	if (thread->seccomp_mode == SECCOMP_MODE_STRICT)
		luge_process_refuse(
			process,
			"it is in seccomp's strict mode, in which loading the agent would kill it; record it without that");
	if (thread->seccomp_mode && !ignores_seccomp)
		luge_process_refuse(
			process,
			"it has a seccomp filter, which might kill it for the agent's system calls; if the filter allows them, as Docker's default does, add --ignore-seccomp");
	if (thread->has_shadow_stack)
		luge_process_refuse(
			process,
			"it has a shadow stack, so none of its threads can be borrowed; run it with GLIBC_TUNABLES=glibc.cpu.hwcaps=-SHSTK");
}

void luge_obstacles_check_threads(const struct luge_process *process, bool ignores_seccomp)
{
	luge_thread_ids threads = luge_process_threads(process);

	for (size_t i = 0; i < threads.count; i++) {
		struct luge_thread_status thread =
			luge_thread_status(process->pid, threads.items[i]);

		check_thread(process, &thread, ignores_seccomp);
	}
	free(threads.items);
}

static void check_object(const struct luge_process *process, const struct luge_object *object)
{
	static const char *const sanitizers[] = {"__asan_init", "__msan_init", "__tsan_init"};

	for (size_t i = 0; i < LUGE_COUNT_OF(sanitizers); i++) {
		if (luge_object_symbol(object, sanitizers[i]))
			luge_process_refuse(
				process,
				"it has a sanitizer, which must see every thread start; " LUGE_RESTART_ADVICE);
	}
	if (object->role == LUGE_OBJECT_AGENT && !luge_object_symbol(object, LUGE_ATTACH_ENTRY))
		luge_process_refuse(
			process,
			"it was started with an older agent; use luge ctl, luge snapshot or luge top on it");
}

void luge_obstacles_check_objects(const struct luge_process *process,
				  const struct luge_objects *objects)
{
	bool has_sleds = false;

	luge_process_check_alive(process);
	if (!luge_objects_with_role(objects, LUGE_OBJECT_LOADER))
		luge_process_refuse(
			process,
			"it is statically linked, or is no 64-bit program for glibc, so it cannot load the agent; link it with glibc and without -static");
	if (!objects->executable || !luge_objects_libc_symbol(objects, "__errno_location"))
		luge_process_refuse(process, "it is still loading its libraries; try again");
	for (size_t i = 0; i < objects->all.count; i++) {
		check_object(process, &objects->all.items[i]);
		has_sleds = has_sleds || luge_object_has_sleds(&objects->all.items[i]);
	}
	if (!has_sleds)
		luge_process_refuse(
			process,
			"it has no XRay sleds, nor has any library that it has loaded; " LUGE_SLED_ADVICE);
}
