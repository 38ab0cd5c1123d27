#include "features/backtrace/unwind_lock.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "format/chunk.h"
#include "os/lock.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/system.h"
#include "queue/cursor.h"
#include "record/section.h"
#include "trace/trace.h"

/* The wait for a fork() to end is bounded, since the fork may be waiting for this thread. */
#define NAP_NS 100000
#define MAX_NAPS 1000

#define ORPHANED_WARNING \
	"backtraces may end early: the process was forked while another thread was in libunwind"

/* The kernel zeroes this in every child. */
static struct {
	struct luge_lock lock;
	atomic_uint forks; /* fork() calls under way */
} *fresh;

/* Children inherit this. If it is set while the lock is free, the holder was lost in a fork. */
static atomic_bool is_taken;
static LUGE_THREAD_LOCAL bool is_forking;

static void await_lock(void)
{
	is_forking = true;
	fresh->forks++;
	luge_lock_acquire(&fresh->lock);
	luge_lock_release(&fresh->lock);
}

static void before_fork(void)
{
	luge_agent_call(await_lock);
}

static void after_fork(void)
{
	if (is_forking)
		fresh->forks--;
	is_forking = false;
}

/* Not every kernel supports MADV_WIPEONFORK. */
static void after_fork_in_child(void)
{
	fresh->lock = (struct luge_lock){0};
	fresh->forks = 0;
	is_forking = false;
}

int luge_unwind_lock_init(void)
{
	fresh = luge_memory_map(luge_page_bytes());
	if (!fresh)
		return -ENOMEM;
	luge_memory_wipe_on_fork(fresh, luge_page_bytes());
	return -pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

/* Does not use luge_metadata_warn(): the child may have inherited the registry's lock held too. */
static void report_orphaned(void)
{
	static atomic_bool is_reported;
	struct {
		_Alignas(LUGE_CHUNK_ALIGNMENT) struct luge_chunk chunk;
		char text[sizeof(ORPHANED_WARNING) + LUGE_CHUNK_ALIGNMENT];
	} warning = {.text = ORPHANED_WARNING};

	if (atomic_exchange(&is_reported, true))
		return;
	luge_log(LUGE_LOG_WARN, "%s", warning.text);
	luge_chunk_seal(&warning.chunk, LUGE_CHUNK_WARNING, sizeof(ORPHANED_WARNING), 0);
	luge_trace_append(&warning.chunk);
}

bool luge_unwind_lock(void)
{
	static const struct timespec nap = {.tv_nsec = NAP_NS};

	luge_lock_acquire(&fresh->lock);
	for (int naps = 0; fresh->forks && !is_forking && naps < MAX_NAPS; naps++) {
		luge_lock_release(&fresh->lock);
		LUGE_SYSCALL(nanosleep, &nap, NULL);
		luge_lock_acquire(&fresh->lock);
	}
	if (!atomic_exchange(&is_taken, true))
		return true;
	luge_lock_release(&fresh->lock);
	report_orphaned();
	return false;
}

void luge_unwind_unlock(void)
{
	is_taken = false;
	luge_lock_release(&fresh->lock);
}
