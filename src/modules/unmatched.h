/*
 * The patterns, of the name filter and of name lists, that match nothing. A plugin may yet supply
 * the function, so the agent warns only at exit. The trace has the list in case of a crash.
 */
#pragma once

/* Updates the trace's list, if it has changed. The caller holds the registry's lock. */
void luge_unmatched_record(void);

void luge_unmatched_warn(void);
