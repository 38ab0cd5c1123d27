/*
 * An agent section: one of the program's threads does the agent's work, and is left as it was.
 * Between luge_agent_enter() and luge_agent_leave() it is "inside the agent". All is scalar code.
 */
#pragma once

#include "os/signals.h"
#include "os/switches.h"

struct luge_agent_section {
	luge_signal_set mask;
};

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

/* When it entered, or its latest pause ended. All is 0 if it had no ring then. */
struct luge_pause_start {
	uint64_t ticks;
	uint64_t gap_ticks; /* that ended then and is yet to be explained */
	/* These are the thread's. They may be from earlier, if it has hardly waited since. */
	uint64_t processor_ns;
	uint64_t off_ns; /* the monotonic clock less the processor's */
	struct luge_switches switches;
};

struct luge_pause_start *luge_agent_pause_start(void);
