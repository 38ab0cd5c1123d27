#include "record/door.h"

#include <stdatomic.h>
#include <time.h>

#include "base/lasting.h"
#include "os/syscall.h"

static atomic_bool is_shut;
LUGE_LASTING(is_shut);
static atomic_uint visitors;
LUGE_LASTING(visitors);

bool luge_door_enter(void)
{
	if (is_shut)
		return false;
	visitors++;
	if (!is_shut)
		return true;
	visitors--;
	return false;
}

/* The count may have been cleared by a fork in a signal handler. */
void luge_door_leave(void)
{
	unsigned count = visitors;

	while (count && !atomic_compare_exchange_weak(&visitors, &count, count - 1))
		;
}

bool luge_door_is_open(void)
{
	return !is_shut;
}

void luge_door_open(void)
{
	is_shut = false;
}

void luge_door_shut(void)
{
	static const struct timespec nap = {.tv_nsec = 1000000};

	for (is_shut = true; visitors;)
		LUGE_SYSCALL(nanosleep, &nap, NULL);
}

void luge_door_shut_in_child(void)
{
	is_shut = true;
	visitors = 0;
}
