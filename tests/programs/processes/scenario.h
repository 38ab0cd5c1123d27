/* For programs that play one of several scenarios, named by their first argument. */
#pragma once

#include <string.h>
#include <sys/wait.h>

#include "check.h"

/* Enough to fill a thread's ring several times. */
#define MANY_CALLS 50000

struct scenario {
	const char *name;
	void (*play)(char **arguments);
};

#define LEAF(name)                    \
	TRACED static void name(void) \
	{                             \
		KEEP();               \
	}

UNTRACED static void repeat(void (*function)(void), int times)
{
	for (int i = 0; i < times; i++)
		function();
}

UNTRACED static void await_success(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* The list ends with a null name. */
UNTRACED static void play(const struct scenario *scenario, char **argv)
{
	while (scenario->name && strcmp(scenario->name, argv[1]) != 0)
		scenario++;
	CHECK(scenario->name);
	scenario->play(argv + 2);
	CHECK(write(STDOUT_FILENO, "ok\n", 3) == 3);
}
