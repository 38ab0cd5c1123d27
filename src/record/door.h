/*
 * The way into the agent for the program's threads, other than by a sled. It is always open in an
 * agent that the program has loaded, and in one that luge has attached, only while that records.
 */
#pragma once

#include <stdbool.h>

/* Returns whether the caller may go on. If so, it must call luge_door_leave(). */
bool luge_door_enter(void);
void luge_door_leave(void);

bool luge_door_is_open(void);
void luge_door_open(void);
/* Returns once all who have entered have left. */
void luge_door_shut(void);
/* For a forked child, in which they never will. */
void luge_door_shut_in_child(void);
