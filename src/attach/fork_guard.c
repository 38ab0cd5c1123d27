#include "attach/fork_guard.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "base/lasting.h"
#include "os/syscall.h"

/* pthread_atfork() for no object, so that the handlers are not withdrawn with the agent's. */
int register_fork_handlers(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
			   void *object) __asm__("__register_atfork");

static const struct timespec nap = {.tv_nsec = 100000};

static struct {
	bool has_handlers;
	atomic_bool is_on;
	atomic_uint forks; /* that are under way */
} guard;
LUGE_LASTING(guard);

static void before_fork(void)
{
	for (guard.forks++; guard.is_on;)
		LUGE_SYSCALL(nanosleep, &nap, NULL);
}

/* A signal handler's fork may have cleared the count. */
static void after_fork(void)
{
	unsigned count = guard.forks;

	while (count && !atomic_compare_exchange_weak(&guard.forks, &count, count - 1))
		;
}

static void after_fork_in_child(void)
{
	guard.forks = 0;
	guard.is_on = false;
}

/* It gives way, since a fork that is under way may be interrupted by a handler that makes another.
 */
void luge_fork_guard_begin(void)
{
	if (!guard.has_handlers)
		guard.has_handlers =
			!register_fork_handlers(before_fork, after_fork, after_fork_in_child, NULL);
	for (guard.is_on = true; guard.forks; guard.is_on = true) {
		guard.is_on = false;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	}
}

void luge_fork_guard_end(void)
{
	guard.is_on = false;
}

void luge_fork_guard_await_forks(void)
{
	while (guard.forks)
		LUGE_SYSCALL(nanosleep, &nap, NULL);
}
