/* What it costs to record one event, on this machine and with this clock. */
#pragma once

/*
 * Runs the real trampoline for a few microseconds, and adds the result to the process's facts. Call
 * it on the agent stack, before the phase becomes LUGE_PHASE_OPEN.
 */
void luge_cost_measure(void);

double luge_cost_event_ticks(void);
