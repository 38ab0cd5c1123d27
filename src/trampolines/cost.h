/* What recording costs on this machine. */
#pragma once

/*
 * Times the call trampoline on a ring of its own, and returns the ticks for one event. The caller
 * is on the agent stack, and no sled is patched yet.
 */
double luge_cost_measure(void);
