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

/* By the calling thread. It is scalar code. */
bool luge_registry_is_held(void);
