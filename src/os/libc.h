/*
 * Reaching the C library itself, past whatever stands in front of it. A sanitizer's interceptors
 * run the program's deferred signal handlers, and crash on a thread that they did not see start.
 * Other interposers take the program's locks.
 */
#pragma once

#include <stdbool.h>

/*
 * Binds the agent's interposed imports to the C library. The allocator's stay as they are, since a
 * process has only one. Call it before the others.
 */
void luge_libc_init(void);

/* The default version of one of its functions, or NULL. It takes no lock. */
void *luge_libc_function(const char *name);

/* Whether the program's calls of the function go elsewhere. It takes the loader's lock. */
bool luge_libc_is_interposed(const char *name);
