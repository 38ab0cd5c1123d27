/* What it costs to record one event, on this machine and with this clock. */
#pragma once

/*
 * Runs the real trampoline for a few microseconds, and adds the result to the process's facts.
 * Call it in a job, before the gate opens.
 */
void luge_cost_measure(void);

double luge_cost_event_ticks(void);
