#include "os/task.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "os/system.h"

#define SHORTEST_SLICE_NS 100000

/* The kernel keeps at least this much free below the main stack, whatever its limit. */
#define MAIN_STACK_MIN_BYTES (128 * LUGE_MIB)
#define MAIN_STACK_MAX_BYTES (sizeof(void *) > 4 ? 16 * LUGE_GIB : LUGE_GIB)

/* Less than the size of glibc's thread descriptor, and more than the offset of its stack block. */
#define DESCRIPTOR_WORDS 256
/* Nothing is mapped below this. */
#define LOWEST_ADDRESS (64 * LUGE_KIB)
#define SMALLEST_STACK_BYTES (16 * LUGE_KIB)

static pthread_t main_thread; /* 0 if the agent was loaded on another */

void luge_task_init(void)
{
	if (LUGE_SYSCALL(gettid, 0) == LUGE_SYSCALL(getpid, 0))
		main_thread = pthread_self();
}

uint32_t luge_task_user(void)
{
	return (uint32_t)LUGE_SYSCALL(geteuid, 0);
}

uint32_t luge_task_pid(void)
{
	return (uint32_t)LUGE_SYSCALL(getpid, 0);
}

uint32_t luge_task_libc_id(void)
{
	clockid_t clock;

	/* A thread's CPU clock id encodes its tid, which glibc reads from the thread descriptor. */
	return pthread_getcpuclockid(pthread_self(), &clock) ? 0 : ~(uint32_t)clock >> 3;
}

uint32_t luge_task_id(uint32_t pid)
{
	uint32_t id = luge_task_pid() != pid ? luge_task_libc_id() : 0;

	return id ? id : (uint32_t)LUGE_SYSCALL(gettid, 0);
}

bool luge_task_is_first(void)
{
	return LUGE_SYSCALL(gettid, 0) == LUGE_SYSCALL(getpid, 0);
}

bool luge_task_is_gone(uint32_t pid, uint32_t tid)
{
	return LUGE_SYSCALL(tgkill, pid, tid, 0) == -ESRCH;
}

unsigned luge_task_count(void)
{
	struct stat status;

	/* A folder's link count is its subfolders plus 2. Reading it needs no descriptor. */
	if (luge_file_status(AT_FDCWD, "/proc/self/task", &status) < 0 || status.st_nlink < 2)
		return 0;
	return (unsigned)status.st_nlink - 2;
}

void luge_task_own_name(char name[LUGE_TASK_NAME_BYTES])
{
	LUGE_SYSCALL(prctl, PR_GET_NAME, name);
}

void luge_task_name(uint32_t tid, char name[LUGE_TASK_NAME_BYTES])
{
	char line[LUGE_TASK_NAME_BYTES + 1] = "";
	char path[64];
	ssize_t length;

	snprintf(path, sizeof(path), "/proc/self/task/%u/comm", tid);
	length = luge_file_read(path, line, sizeof(line));
	if (length > 0) {
		line[length - 1] = '\0';
		memcpy(name, line, LUGE_TASK_NAME_BYTES);
	}
}

static struct luge_stack_bounds main_stack(void)
{
	/* The kernel puts the AT_RANDOM bytes on the main stack, above the first frame. */
	uintptr_t top = getauxval(AT_RANDOM);
	struct rlimit64 limit = {0};
	uint64_t bytes;

	LUGE_SYSCALL(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	bytes = LUGE_MAX(limit.rlim_cur, MAIN_STACK_MIN_BYTES - 8 * LUGE_MIB);
	/* An emulator leaves no gap below the stack, and can load the program there. */
	if (top - getauxval(AT_PHDR) < bytes)
		bytes = limit.rlim_cur;
	bytes = LUGE_MIN(bytes, LUGE_MIN(MAIN_STACK_MAX_BYTES, top));
	return (struct luge_stack_bounds){top - (uintptr_t)bytes, (size_t)bytes};
}

/*
 * pthread_getattr_np() allocates and locks. But glibc keeps a thread's descriptor inside its stack
 * block, just above the stack, and the block's address and size side by side in the descriptor. On
 * Arm all static TLS lies above the descriptor, so the block can end any distance past it. Of the
 * pairs of words that describe a block around the descriptor, the one that ends first is taken.
 */
static struct luge_stack_bounds thread_stack(uintptr_t descriptor)
{
	const volatile uintptr_t *words = (const volatile uintptr_t *)descriptor;
	struct luge_stack_bounds bounds = {0};
	uintptr_t least_above = UINTPTR_MAX;

	for (size_t i = 0; i + 1 < DESCRIPTOR_WORDS; i++) {
		uintptr_t low = words[i];
		uintptr_t bytes = words[i + 1];
		uintptr_t below = descriptor - low;

		/* Reject a small number followed by a pointer into the descriptor. */
		if (low < LOWEST_ADDRESS || low >= descriptor || bytes < SMALLEST_STACK_BYTES ||
		    bytes > MAIN_STACK_MAX_BYTES || bytes <= below || bytes - below >= least_above)
			continue;
		least_above = bytes - below;
		bounds = (struct luge_stack_bounds){low, below};
	}
	return bounds;
}

struct luge_stack_bounds luge_task_stack(void)
{
	pthread_t self = pthread_self();
	bool is_main = main_thread ? pthread_equal(self, main_thread)
				   : LUGE_SYSCALL(gettid, 0) == LUGE_SYSCALL(getpid, 0);

	return is_main ? main_stack() : thread_stack((uintptr_t)self);
}

struct luge_stack_bounds luge_task_signal_stack(void)
{
	stack_t stack = {.ss_flags = SS_DISABLE};

	LUGE_SYSCALL(sigaltstack, NULL, &stack);
	if (stack.ss_flags & SS_DISABLE)
		return (struct luge_stack_bounds){0};
	return (struct luge_stack_bounds){(uintptr_t)stack.ss_sp, stack.ss_size};
}

/*
 * Since Linux 6.12, a thread with a shorter slice preempts others as it wakes. A sandbox may end
 * the process for asking, so it does not ask in one.
 */
void luge_task_wake_promptly(void)
{
	/* The first version of the kernel's struct sched_attr. */
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline_ns, period_ns;
	} attributes = {0};

	LUGE_SYSCALL(prctl, PR_SET_TIMERSLACK, 1);
	if (LUGE_SYSCALL(prctl, PR_GET_SECCOMP) ||
	    LUGE_SYSCALL(sched_getattr, 0, &attributes, sizeof(attributes), 0) ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.slice_ns = SHORTEST_SLICE_NS;
	LUGE_SYSCALL(sched_setattr, 0, &attributes, 0);
}
