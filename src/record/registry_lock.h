/*
 * The lock on all that is known of the loaded objects, and on their code. A thread may take it more
 * than once. Callers are inside the agent.
 */
#pragma once

#include <stdbool.h>

/* Held across fork: a child forked during dl_iterate_phdr() would hang in its first dlopen(). */
void luge_registry_lock(void);
bool luge_registry_try_lock(void);
/* Gives up after half a second: a signal handler may have interrupted what the holder waits for. */
bool luge_registry_lock_patiently(void);
void luge_registry_unlock(void);

/*
 * An attached agent's fork handler runs before the program's, and those may wait for a thread that
 * is in dlopen(). So that thread gives up after a while, and leaves its scan to the one that forks.
 */
bool luge_registry_lock_unless_forking(void);
/* The caller holds the lock for a fork. The second returns whether a scan was left to it. */
void luge_registry_begin_fork(void);
bool luge_registry_end_fork(void);

/* By the calling thread. It is scalar code. */
bool luge_registry_is_held(void);
