/*
 * Whenever libunwind reads an unwind table, it allocates under a lock of its own, which a fork can
 * leave held. The unwind lock is held around each such read, so a child can tell whether the fork
 * interrupted one.
 *
 * Callers are inside the agent. The holder waits for nothing else, so this is the innermost lock.
 */
#pragma once

#include <stdbool.h>

/* Returns 0 or -ENOMEM. */
int luge_unwind_lock_init(void);

/* Returns false, without the lock, if this process can never again read an unwind table. */
bool luge_unwind_lock(void);
void luge_unwind_unlock(void);
