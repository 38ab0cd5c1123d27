/*
 * Doing the agent's work on one of the program's threads, and leaving no mark on it.
 * guest.c is built without vector instructions, so a trampoline may call all of this.
 */
#pragma once

#include "os/signals.h"
#include "record/scratch.h"

struct luge_agent_section {
	luge_signal_set mask;
};

/*
 * Until luge_agent_leave(), signals wait, and the thread's traced calls are the agent's own and
 * are not recorded. Returns false, having done nothing, if the thread is a guest already.
 */
bool luge_agent_enter(struct luge_agent_section *section);
void luge_agent_leave(const struct luge_agent_section *section);

/* Calls the function as a guest; or not at all, if the thread is one already. */
void luge_agent_call(void (*function)(void));

bool luge_agent_is_entered(void);

/* Where the thread's next event goes, once it has left. */
uint64_t *luge_agent_saved_position(void);

/* The ticks at which it became a guest, or its latest pause ended; 0 if it had no ring then. */
uint64_t *luge_agent_pause_start(void);

/* Maps the first workspace, so that luge_run_on_agent_stack() cannot fail. Returns 0 or -ENOMEM. */
int luge_workspaces_init(void);

typedef void luge_callback(struct luge_scratch *scratch, void *context);

/* For a guest: runs the job on a large stack, and then puts back errno and all vector state. */
void luge_run_on_agent_stack(luge_callback *callback, void *context);

/* In a forked child, frees the workspaces that other threads were using. */
void luge_workspaces_after_fork_child(void);
