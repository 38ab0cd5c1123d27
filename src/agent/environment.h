/*
 * Carrying the agent's variables into a child whose environment lacks them, unseen by that child.
 *
 * They go at the front of the array, and a marker follows them. The agent in the child moves
 * `environ` past the marker, so that the program finds exactly what its parent gave it.
 */
#pragma once

#include <stddef.h>

/* Remembers this process's variables, and then hides those that were carried into it. */
void luge_environment_init(void);

/* The rest are async-signal-safe. As for execve(), NULL is an empty environment. */

/* Absolute. NULL unless the agent came through LD_PRELOAD. */
const char *luge_environment_agent_path(void);

/*
 * The memory that luge_environment_carry() needs. It is 0 if there is nothing to carry: the
 * environment has the agent and its settings, or declines them with an empty LD_PRELOAD.
 */
size_t luge_environment_carry_bytes(char *const *given);

/* Builds the child's environment in that memory, which is aligned for pointers. */
char **luge_environment_carry(char *const *given, void *memory);
