#include "agent.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "modules/registry.h"
#include "process.h"
#include "queue/cursor.h"

static atomic_bool started;

/*
 * Other libraries' fork handlers can run between the agent's and make traced calls, so the thread
 * is a guest only inside each. It holds the registry's lock throughout, with signals blocked.
 */
static LUGE_THREAD_LOCAL struct {
	luge_signal_set mask;
	bool locked;
} forking;

static void before_fork(void)
{
	struct luge_guest guest;

	if (luge_guest_is_inside())
		return;
	forking.mask = luge_signals_block();
	luge_guest_enter(&guest);
	luge_registry_lock();
	forking.locked = true;
	luge_process_prepare_fork();
	luge_guest_leave(&guest);
}

static void after_fork(void)
{
	if (!forking.locked)
		return;
	forking.locked = false;
	luge_registry_unlock();
	luge_signals_restore(forking.mask);
}

static void after_fork_in_child(void)
{
	struct luge_guest guest;

	if (luge_guest_enter(&guest)) {
		luge_process_become_child();
		luge_process_start_helper();
		luge_guest_leave(&guest);
	}
	after_fork();
}

/* Registered before the loader's own handler, so it runs after every destructor. */
static void at_exit(int status, void *argument)
{
	struct luge_guest guest;

	(void)argument;
	if (!luge_process_is_active() || !luge_guest_enter(&guest))
		return;
	if (luge_process_exit(status))
		luge_registry_report_unmatched();
	luge_guest_leave(&guest);
}

static void start(void)
{
	luge_process_init();
	luge_registry_init();
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
	on_exit(at_exit, NULL);
	started = true;
}

bool luge_agent_has_started(void)
{
	return started;
}

void luge_agent_scan(void)
{
	int saved_errno = errno;
	struct luge_guest guest;
	int cancel_state;

	/*
	 * A privileged process must not take its caller's settings, nor write into its caller's
	 * folder. And until the C library has been initialised there is no environment to read.
	 */
	if (getauxval(AT_SECURE) || (!started && !environ) || forking.locked ||
	    !luge_guest_enter(&guest)) {
		errno = saved_errno;
		return;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	if (!started)
		start();
	luge_registry_scan();
	luge_process_start_helper();
	luge_guest_leave(&guest);
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
}

/* For when no object's start-up code has called __gmon_start__ yet, or none will. */
__attribute__((constructor)) static void construct(void)
{
	luge_agent_scan();
}
