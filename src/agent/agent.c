#include "agent/agent.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

#include "agent/activation.h"
#include "agent/features.h"
#include "agent/launch.h"
#include "agent/variables.h"
#include "base/lasting.h"
#include "format/attach.h"
#include "modules/registry.h"
#include "os/address_space.h"
#include "os/libc.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/system.h"
#include "os/task.h"
#include "record/door.h"
#include "record/facts.h"
#include "record/feature.h"
#include "record/helper.h"
#include "record/process.h"
#include "trace/trace.h"

static atomic_bool started;
/* The C library cannot be made to forget it. */
static bool has_exit_handler;
LUGE_LASTING(has_exit_handler);

/*
 * The registry's lock is held across the fork, but signals are not blocked. fork() waits for
 * malloc's locks, and a garbage collector may have stopped their holder until this thread has
 * answered its signal.
 */
bool luge_agent_lock_for_fork(void (*prepare)(void))
{
	static const struct timespec nap = {.tv_nsec = 100000};
	struct luge_agent_section section;

	while (luge_agent_enter(&section)) {
		bool locked = luge_registry_try_lock();

		if (locked && prepare)
			prepare();
		luge_agent_leave(&section);
		if (locked)
			return true;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	}
	return false;
}

static void before_fork(void)
{
	luge_agent_lock_for_fork(luge_process_prepare_fork);
}

static void after_fork(void)
{
	luge_agent_call(luge_registry_unlock);
}

static void after_fork_in_child(void)
{
	luge_agent_call(luge_process_after_fork_child);
	after_fork();
}

static void start_helper(void)
{
	/* A process can be active and never have had a trace. */
	if (!luge_trace_header() || !luge_config.wants_helper)
		return;
	if (luge_config.needs.helper)
		luge_memory_prepare_to_publish();
	luge_helper_start();
}

void luge_agent_start_helper(void)
{
	luge_agent_call(start_helper);
}

/* Registered before the loader's own handler, so it runs after every destructor. */
static void at_exit(int status, void *argument)
{
	struct luge_agent_section section;

	(void)argument;
	if (!luge_door_enter())
		return;
	if (luge_process_is_active() && luge_agent_enter(&section)) {
		if (luge_process_exit(status))
			luge_registry_report_unmatched();
		luge_agent_leave(&section);
	}
	luge_door_leave();
}

static void resume(void)
{
	luge_agent_call(luge_registry_reconsider);
	luge_agent_scan();
}

static void set_up(int log_fd)
{
	luge_libc_init();
	luge_address_space_init(luge_page_bytes());
	luge_task_init();
	luge_log_init(log_fd);
	luge_process_init();
	luge_features_init(resume);
	luge_registry_init(luge_activate);
	if (!has_exit_handler)
		has_exit_handler = !on_exit(at_exit, NULL);
}

static void start(void)
{
	set_up(STDERR_FILENO);
	luge_variables_capture();
	luge_facts_capture(getenv("LUGE_OUTPUT"));
	/* After luge_variables_capture(), because this can remove the variables from environ. */
	luge_launch_init();
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
	started = true;
}

void luge_agent_start_attached(struct luge_input variables, int log_fd)
{
	set_up(log_fd);
	luge_variables_give(variables);
	luge_facts_capture(NULL);
	started = true;
}

bool luge_agent_has_started(void)
{
	return started;
}

static void scan(void)
{
	struct luge_agent_section section;
	int cancel_state;

	/*
	 * A privileged process must not take its caller's settings, nor write into its caller's
	 * folder. And until the C library has been initialised there is no environment to read.
	 */
	if ((!started && (getauxval(AT_SECURE) || !environ)) || !luge_agent_enter(&section))
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!started)
		start();
	luge_registry_scan();
	if (luge_process_is_active()) {
		LUGE_EACH_FEATURE (feature, after_scan)
			feature->after_scan();
	}
	if (!luge_config.is_attached)
		start_helper();
	luge_slow_path_record_pause();
	luge_agent_leave(&section);
	pthread_setcancelstate(cancel_state, NULL);
}

static bool is_being_attached(void)
{
	char name[LUGE_TASK_NAME_BYTES] = "";

	if (LUGE_SYSCALL(gettid, 0) == LUGE_SYSCALL(getpid, 0))
		return false;
	luge_task_own_name(name);
	return !strcmp(name, LUGE_ATTACH_THREAD);
}

void luge_agent_scan(void)
{
	int saved_errno = errno;

	if (!started && luge_door_is_open() && is_being_attached())
		luge_door_shut();
	if (luge_door_enter()) {
		scan();
		luge_door_leave();
	}
	errno = saved_errno;
}

/* An allocator may register its fork handlers only when it is first called. */
static void set_up_allocator(void)
{
	int saved_errno = errno;
	void *volatile block = malloc(1); /* volatile, or the compiler would drop both calls */

	free(block);
	errno = saved_errno;
}

/* For when no object's start-up code has called __gmon_start__ yet, or none will. */
__attribute__((constructor)) static void construct(void)
{
	luge_agent_scan();
	if (!started)
		return;
	/*
	 * Creating a thread calls malloc, which a child can use only after that allocator's own
	 * handler. Those run in the order of registration, so the allocator is set up first.
	 */
	luge_agent_call(set_up_allocator);
	pthread_atfork(NULL, NULL, luge_agent_start_helper);
}
