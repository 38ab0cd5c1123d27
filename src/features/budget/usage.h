/*
 * What tracing has cost, and which functions it was spent on, as seen in the buffers that are
 * tracked. All times are in ticks. Callers are on the agent stack.
 */
#pragma once

#include "calls/stacks.h"

enum {
	LUGE_USAGE_CALLERS = 4,
};

struct luge_usage {
	/* In the current window, and since the function was last muted or unmuted. */
	uint64_t window_events;
	uint64_t changed_at;
	/* Of the recent calls that were sampled. One that leaves its buffer counts up to there. */
	uint64_t calls;
	uint64_t duration;
	uint64_t self; /* on the processor; with its muted callees, and an event in each step */
	uint64_t self_steps; /* the times between two events that `self` is the sum of */
	bool was_slow;       /* some call has taken the stall's time since this was cleared */
	/* The first distinct ones, and then zeros. So many of them are in the trace. */
	uint8_t recorded_callers;
	uint32_t callers[LUGE_USAGE_CALLERS];
	/* The budget's own. */
	uint64_t due_at; /* of its next probe; 0 unless it is muted */
	uint64_t returned_at;
	uint64_t suspected_at; /* of a stall, its own or its caller's */
	unsigned relapses;
};

/* What has been sampled since the last luge_usage_close(). */
struct luge_window {
	struct luge_usage *usages; /* by function id */
	size_t usage_count;
	const uint32_t *functions; /* those that have window_events */
	size_t function_count;
	uint64_t events;    /* with those of functions that have been muted since */
	uint64_t span;      /* of the threads' own time, less the agent's pauses */
	uint64_t waited_ns; /* the part of the span in which they did not run */
};

/* For a forked child too. Returns whether it keeps the functions' history, as it does if sound. */
bool luge_usage_init(uint64_t stall_ticks);

/* Neither waits. While another thread has the usages locked, slots are counted and not sampled. */
void luge_usage_feed(const struct luge_slot *slots, size_t count, const struct luge_stack *open);
/* For the agent's work outside the trampolines. */
void luge_usage_charge(uint64_t ticks);

/* Each returns what has been added since it was last called. */
uint64_t luge_usage_take_events(void);
uint64_t luge_usage_take_charges(void);

/* Whether the window has enough events to judge by, since their functions were last switched. */
bool luge_usage_is_ready(void);

/* Lock and unlock the usages. With `restart`, a new window begins at the unlocking. */
struct luge_window luge_usage_open(void);
void luge_usage_close(bool restart);
/* While they are locked. It may move the others. Returns NULL when out of memory. */
struct luge_usage *luge_usage_of(uint32_t function);
