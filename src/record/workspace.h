/*
 * The agent stack: a large stack on which the program's vector state has been saved, so that code
 * there may call the C library. It comes with a scratch, and the two are a workspace.
 */
#pragma once

#include <stdatomic.h>

#include "record/scratch.h"

typedef void luge_callback(void *context);

/*
 * A thread borrows one for one callback, so there are only as many as have been in use at once. In
 * memory: a guard page, the stack, this structure, and the packer.
 */
struct luge_workspace {
	_Alignas(64) struct luge_workspace *next;
	atomic_bool busy;
	luge_callback *callback;
	void *context;
	struct luge_scratch scratch;
};

/* Maps the first, so that luge_run_on_agent_stack() cannot fail. Returns false if it cannot. */
bool luge_workspaces_init(size_t page_bytes, size_t packer_bytes);

/*
 * Runs the callback on the agent stack, and then puts back errno and all vector state. The caller
 * is inside the agent, and not on that stack already. It is scalar code.
 */
void luge_run_on_agent_stack(luge_callback *callback, void *context);
/* Internal: its part that is not scalar, and runs on that stack. */
void luge_workspace_callback(void *workspace);

/* The scratch of the calling thread, which is on the agent stack. */
struct luge_scratch *luge_scratch(void);

/* Whether each was seen to be free. */
bool luge_workspaces_are_idle(void);

/* In a forked child, frees the workspaces that other threads were using. */
void luge_workspaces_after_fork_child(void);
