/*
 * Making an agent that has detached as new, for any settings. It cannot be unloaded and loaded
 * again, since a thread may sleep for ever in a library call that the agent has wrapped.
 */
#pragma once

#include <stdbool.h>

/* Call before the agent first starts. Returns false if there is no memory. */
bool luge_renewal_init(void);

/* Has the C library forget the agent's fork handlers and its destructor for threads. */
void luge_renewal_withdraw_handlers(void);

/*
 * Call after that, once no thread is still in the agent's code. Returns false, having given up
 * nothing, if some of the program's code cannot be put back.
 */
bool luge_renew(void);
