#include "record/registry_lock.h"

#include <time.h>

#include "os/lock.h"
#include "os/syscall.h"
#include "queue/cursor.h"

#define MAX_NAPS 500

static struct luge_lock lock;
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

void luge_registry_unlock(void)
{
	if (!--lock_depth)
		luge_lock_release(&lock);
}

bool luge_registry_is_held(void)
{
	return lock_depth;
}
