/*
 * An agent section: one of the program's threads does the agent's work, and is left as it was.
 * Between luge_agent_enter() and luge_agent_leave() it is "inside the agent". All is scalar code.
 */
#pragma once

#include "record/thread_state.h"

/*
 * Until luge_agent_leave(), signals wait, and the thread's traced calls are the agent's own and
 * are not recorded. Returns false, having done nothing, if the thread is inside already.
 */
bool luge_agent_enter(struct luge_agent_section *section);
void luge_agent_leave(const struct luge_agent_section *section);

/* Calls the function inside the agent; or not at all, if the thread is inside already. */
void luge_agent_call(void (*function)(void));

bool luge_agent_is_entered(void);

/* Where the thread's next event goes, once it has left. */
uint64_t *luge_agent_saved_position(void);

struct luge_pause_start *luge_agent_pause_start(void);
