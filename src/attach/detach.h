/* Leaving a process as it was, and keeping out of the children that it forks meanwhile. */
#pragma once

#include "attach/channel.h"

/* Call once the agent has started, before it patches anything. */
void luge_detach_prepare(const struct luge_channel *channel);

/*
 * Ends the trace, puts the program's code back, and gives up every file but the channel. Private
 * memory stays, since a thread may yet be on its way through the agent.
 */
void luge_detach(void);

/* Whether that has been done in this process, or in the parent of which it is a copy. */
bool luge_detach_is_done(void);
