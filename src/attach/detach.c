#include "attach/detach.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "agent/agent.h"
#include "attach/llvm_watch.h"
#include "modules/registry.h"
#include "modules/repatch.h"
#include "os/ledger.h"
#include "os/log.h"
#include "os/memory.h"
#include "record/door.h"
#include "record/feature.h"
#include "record/helper.h"
#include "record/process.h"

static const struct timespec nap = {.tv_nsec = 100000};
static struct luge_channel channel;
static atomic_bool is_done;

/* A thread may yet store an event there. */
static void release_if_file(struct luge_pages pages)
{
	if (pages.is_file)
		luge_memory_replace(pages.address, pages.bytes);
}

static void release_files(void)
{
	LUGE_EACH_FEATURE (feature, on_detach)
		feature->on_detach();
	luge_ledger_each(release_if_file);
	luge_llvm_watch_end();
	is_done = true;
}

static void stop(void *context)
{
	(void)context;
	luge_registry_lock();
	luge_repatch_set_recording(false);
	if (!luge_registry_restore_code(false))
		luge_log(
			LUGE_LOG_WARN,
			"some sleds stay on, though they record nothing; remove any breakpoint on them, or restart the program");
	luge_process_detach();
	luge_registry_unlock();
}

static void leave(void)
{
	/* A thread in setuid() waits for this one, with a lock that joining the helper needs. */
	luge_signals_leave_to_program(false);
	luge_helper_leave_behind(false);
	if (luge_process_is_active())
		luge_run_on_agent_stack(stop, NULL);
	luge_door_shut();
	while (!luge_workspaces_are_idle())
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	release_files();
}

void luge_detach(void)
{
	luge_agent_call(leave);
}

bool luge_detach_is_done(void)
{
	return is_done;
}

/* The child has no thread to end its recording, so it has none. */
static void stop_in_child(void *context)
{
	(void)context;
	luge_process_detach();
	luge_registry_restore_code(true);
}

static void leave_child(void)
{
	luge_process_after_fork_child();
	if (luge_process_is_active())
		luge_slow_path_run(stop_in_child, NULL);
	release_files();
	luge_channel_drop(&channel);
	luge_registry_unlock();
	luge_door_shut_in_child();
}

/* The lock keeps the list of patched code whole for the child. */
static void before_fork(void)
{
	if (luge_door_enter() && !luge_agent_lock_for_fork(luge_registry_begin_fork))
		luge_door_leave();
}

static void after_fork(void)
{
	bool owes_scan;

	if (luge_agent_is_entered() || !luge_registry_is_held())
		return;
	owes_scan = luge_registry_end_fork();
	luge_agent_call(luge_registry_unlock);
	if (owes_scan)
		luge_agent_scan();
	luge_door_leave();
}

static void after_fork_in_child(void)
{
	int saved_errno = errno;

	if (luge_registry_is_held())
		luge_agent_call(leave_child);
	errno = saved_errno;
}

void luge_detach_prepare(const struct luge_channel *given)
{
	channel = *given;
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}
