/*
 * Filter and trigger patterns that match nothing. A plugin may yet supply the function, so the
 * agent warns only at exit, and keeps the list current in the trace in case there is none.
 */
#pragma once

/* Updates the trace's list, if it has changed. The caller holds the registry's lock. */
void luge_unmatched_record(void);

void luge_unmatched_warn(void);
