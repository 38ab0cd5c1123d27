/* Damage that a reader meets, and how the owner of the trace takes note of it. */
#pragma once

#include "lib/trace/tracefile.h"

/* Keeps the list in order of trace and offset, and ignores what it has. Returns 0 or -ENOMEM. */
int luge_damages_add(luge_damages *damages, const struct luge_damage *damage);

/*
 * Adds damage of this trace to its warnings and its lost events, unless it has it already. Nobody
 * may be reading the trace meanwhile. Returns 0 or -ENOMEM.
 */
int luge_tracefile_add_damage(struct luge_tracefile *trace, const struct luge_damage *damage);

/* Warns of the events in its threads' gaps, if there are any. Returns 0 or -ENOMEM. */
int luge_tracefile_warn_of_gaps(struct luge_tracefile *trace);
