#include "record/registry_lock.h"

#include <time.h>

#include "os/lock.h"
#include "os/syscall.h"
#include "queue/cursor.h"

#define MAX_NAPS 500

enum fork_state {
	NO_FORK,
	FORKING,
	SCAN_IS_OWED,
};

static struct luge_lock lock;
static _Atomic unsigned fork_state;
/* Signal handlers and other fork handlers run while a forking thread has the lock. */
static LUGE_THREAD_LOCAL unsigned lock_depth;

void luge_registry_lock(void)
{
	if (!lock_depth++)
		luge_lock_acquire(&lock);
}

bool luge_registry_try_lock(void)
{
	if (!lock_depth && !luge_lock_try(&lock))
		return false;
	lock_depth++;
	return true;
}

bool luge_registry_lock_patiently(void)
{
	static const struct timespec nap = {.tv_nsec = 1000000};

	for (int naps = 0; !luge_registry_try_lock(); naps++) {
		if (naps == MAX_NAPS)
			return false;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	}
	return true;
}

bool luge_registry_lock_unless_forking(void)
{
	while (!luge_registry_lock_patiently()) {
		unsigned state = FORKING;

		if (atomic_compare_exchange_strong(&fork_state, &state, SCAN_IS_OWED) ||
		    state == SCAN_IS_OWED)
			return false;
	}
	return true;
}

void luge_registry_begin_fork(void)
{
	fork_state = FORKING;
}

bool luge_registry_end_fork(void)
{
	return atomic_exchange(&fork_state, NO_FORK) == SCAN_IS_OWED;
}

void luge_registry_unlock(void)
{
	if (!--lock_depth)
		luge_lock_release(&lock);
}

bool luge_registry_is_held(void)
{
	return lock_depth;
}
