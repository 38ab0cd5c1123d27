/* Which functions to mute, and when to let them try again. It only decides; times are in ticks. */
#pragma once

#include "features/budget/usage.h"

struct luge_policy {
	uint64_t now;
	uint64_t second;
	double event_cost;  /* with its share of the work on buffers */
	double share;       /* of the program's own time that tracing may cost */
	uint64_t most_time; /* that the window's threads can have run for */
	bool (*is_protected)(uint32_t function);
};

/*
 * Sets `due_at` for the functions with the shortest calls, until the rest of the window would have
 * fitted the share. Returns how many.
 */
size_t luge_policy_mute(const struct luge_policy *policy, const struct luge_window *window);

/* Clears `due_at` where that time has come. Returns how many, and sets the next such time, or 0. */
size_t luge_policy_probe(const struct luge_policy *policy, const struct luge_window *window,
			 uint64_t *next_due);
