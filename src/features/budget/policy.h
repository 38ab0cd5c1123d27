/* Which functions to mute, and when to let them try again. It only decides; times are in ticks. */
#pragma once

#include "features/budget/usage.h"

struct luge_policy {
	uint64_t now;
	uint64_t second;
	double event_cost;  /* with its share of the work on buffers */
	double stamp_cost;  /* the part of that which lies in the times of calls */
	double share;       /* of the program's own time that tracing may cost */
	uint64_t most_time; /* that the window's threads can have run for */
	bool (*is_protected)(uint32_t function);
};

/*
 * Sets `due_at` for the functions with the least self time in a call, until the rest of the window
 * would have fitted the share, or most of its events are gone. Returns how many.
 */
size_t luge_policy_mute(const struct luge_policy *policy, const struct luge_window *window);

/* Mutes one function, whatever it costs. Returns false if it is protected, or muted already. */
bool luge_policy_mute_one(const struct luge_policy *policy, struct luge_usage *usage,
			  uint32_t function);

/*
 * After a stall: clears `due_at` of the muted functions that a traced one calls, and keeps them
 * traced for a while if they can be afforded. Returns how many.
 */
size_t luge_policy_suspect(const struct luge_policy *policy, const struct luge_window *window);

/* Clears `due_at` where that time has come. Returns how many, and sets the next such time, or 0. */
size_t luge_policy_probe(const struct luge_policy *policy, const struct luge_window *window,
			 uint64_t *next_due);
