/*
 * Whenever libunwind reads an unwind table, it allocates under a lock of its own, which a fork can
 * leave held. So threads take turns at that, and a child can tell whether a turn was cut short.
 * Callers are guests. A turn waits for nothing else, so it is innermost in the order of locks.
 */
#pragma once

#include <stdbool.h>

/* Returns 0 or -ENOMEM. */
int luge_unwind_lock_init(void);

/* Returns false, with no turn to end, if this process may never again read a table. */
bool luge_unwind_lock(void);
void luge_unwind_unlock(void);
