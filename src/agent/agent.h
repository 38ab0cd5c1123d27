/* The agent's start, and its part in the life of the process. */
#pragma once

#include <stdbool.h>

/* Starts the agent if need be, and patches what has been loaded since the last call. */
void luge_agent_scan(void);

bool luge_agent_has_started(void);
