/* The agent's start, and its part in the life of the process. */
#pragma once

#include <stdbool.h>

#include "base/bytes.h"

/* Starts the agent if need be, and patches what has been loaded since the last call. */
void luge_agent_scan(void);

bool luge_agent_has_started(void);

/*
 * Starts an agent that luge has attached, with these variables in place of the environment's. Its
 * messages go to the descriptor. It registers no fork handler, and patches nothing before a scan.
 */
void luge_agent_start_attached(struct luge_input variables, int log_fd);
/* After its first scan, if the settings need one. Only the thread that will end it may start it. */
void luge_agent_start_helper(void);

/*
 * For a fork handler: takes the registry's lock, and calls `prepare`, if any, inside the agent.
 * Returns false, having done nothing, if the thread is inside already.
 */
bool luge_agent_lock_for_fork(void (*prepare)(void));
