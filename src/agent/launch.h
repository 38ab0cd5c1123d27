/* Starting a program so that it has the agent, whatever environment its parent gives it. */
#pragma once

#include <stddef.h>

#include "agent/executable.h"

struct luge_launch {
	struct luge_executable executable;
	/* Starts it in this environment. Returns 0 or a positive errno value, if at all. */
	int (*start)(const struct luge_launch *launch, char *const *environment);
};

void luge_launch_init(void);

/*
 * Starts it, with the agent's variables if it lacks them and can take them. If it cannot, a process
 * that is being recorded warns once. It is safe in a signal handler and in a vfork child.
 */
int luge_launch(const struct luge_launch *launch, char *const *environment);

/* system() and popen() take no environment, so for their time `environ` itself is replaced. */
struct luge_shell_launch {
	char **given;
	char **carried; /* or NULL */
	size_t bytes;
};

/* Both keep errno. */
struct luge_shell_launch luge_launch_before_shell(void);
void luge_launch_after_shell(const struct luge_shell_launch *shell);
