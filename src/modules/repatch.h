/*
 * Starting, stopping and filtering a running process. Callers are on the agent stack. Each function
 * returns 0, or a negative errno value if some code could not be changed.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

/* Counts starts and stops. An entry and an exit with one between may be of different calls. */
extern LUGE_HIDDEN _Atomic uint32_t luge_start_stop_count;

/* It takes the registry's lock. A start also patches what the program has unpatched one by one. */
int luge_repatch_set_recording(bool recording);

/* These need the registry's lock. */

/* Starts recording, but not the functions that the program has unpatched. */
int luge_repatch_resume(void);
/* Applies a change of the name filter. */
int luge_repatch_refilter(void);
/* Applies a change of the functions' interests. If a sled must change, that is a stop and a start.
 */
int luge_repatch_apply_interests(void);
