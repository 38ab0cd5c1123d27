/*
 * Full-screen use of the terminal. The terminal is restored at exit(), at a fatal signal, and for
 * as long as SIGTSTP stops the command. Standard error is buffered meanwhile, so that a last
 * message does not vanish with the screen.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What luge_screen_wait() returns when it is not a key. */
enum {
	LUGE_SCREEN_TIMEOUT = -1,
	LUGE_SCREEN_REDRAW = -2, /* after a resize, or a stop */
	LUGE_SCREEN_GONE = -3,
};

/* Returns false unless standard output is a terminal that can move its cursor. Call it first. */
bool luge_screen_open(void);
void luge_screen_close(void);

/* What is printed between these two replaces the screen. Returns how many lines there are. */
size_t luge_screen_begin_frame(void);
void luge_screen_end_frame(void);

/* Waits for a key, until CLOCK_MONOTONIC reaches the deadline. */
int luge_screen_wait(uint64_t deadline_ns);
