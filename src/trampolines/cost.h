/*
 * What recording costs on this machine just now, in ticks. Each measure takes a few microseconds.
 * The caller is inside the agent, and on its stack.
 */
#pragma once

/* Times the call trampoline on a ring of its own. */
double luge_cost_of_event(void);

/* The same for the start, when no sled is patched and nothing is recorded yet. */
double luge_cost_of_first_event(void);

/* The part of the slow path that a recorded pause does not cover. */
double luge_cost_around_pause(void);
