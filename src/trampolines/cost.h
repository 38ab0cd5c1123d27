/* What recording costs on this machine. */
#pragma once

/*
 * Times the call trampoline on a ring of its own, in a few microseconds, and returns the ticks for
 * one event. The caller is inside the agent, and on its stack.
 */
double luge_cost_measure(void);

/* The same for the start, when no sled is patched and nothing is recorded yet. */
double luge_cost_measure_first(void);
